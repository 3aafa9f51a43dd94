"""The `asreader` command. Keras starts only for a model that needs it."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import cloze_reader
from cloze_reader import baselines, plots, predictions, reading
from cloze_reader.corpus import Corpus
from reader_cli import options
from reader_cli.compare import print_comparison, systems_and_options, with_keras_models
from reader_cli.output import print_json, print_text
from reader_cli.process import start_keras
from reader_core.errors import InputError
from reader_core.model_names import is_exported

QUESTIONS = click.Path(exists=True, path_type=Path)
KIND = click.Choice(["NE", "CN"], case_sensitive=False)
SHARE = click.FloatRange(0, 1, min_open=True)

model_option = click.option(
    "--model",
    metavar="M",
    help="A .keras file, a run folder, a .onnx export, or 'bundled', which is the default.",
)
kind_option = click.option("--kind", type=KIND, help="Which questions, of the whole CBT.")


def data_argument(command: Callable) -> Callable:
    splits = click.Choice(["train", "valid", "test"])
    split = click.option("--split", type=splits, default="test", help="Of a whole data set.")
    return click.argument("data", type=QUESTIONS)(split(kind_option(command)))


def open_reader(model: str | None) -> Any:
    """On ONNX Runtime if it can be, and otherwise on Keras."""
    if is_exported(model):
        return cloze_reader.load(model)
    return import_asreader_tf().load(model)


def import_asreader_tf() -> Any:
    start_keras()
    import asreader_tf

    return asreader_tf


@click.group(cls=options.Commands)
def main() -> None:
    """Fill the gap in a question with the Attention Sum Reader, and train it."""


@main.command()
@click.argument("books", metavar="BOOK...", type=options.FILE, nargs=-1, required=True)
@click.option("--kind", type=KIND, required=True, help="Named entities or common nouns.")
@click.option(
    "--out", type=options.Out(), required=True, help="The file to write, in CBT's format."
)
@click.option("--seed", type=int, default=0)
@click.option("--share", type=SHARE, default=1.0, help="Of the possible questions, to keep.")
@click.option("--avoid", type=QUESTIONS, multiple=True, help="Questions to share no text with.")
def make_questions(**arguments: Any) -> None:
    """Make cloze questions from plain-text books."""
    from cloze_reader import books

    print_json({"questions": books.make_questions(**arguments)})


@main.command()
@click.option("--train", type=QUESTIONS, required=True, help="A file, folder or archive.")
@click.option("--dev", type=QUESTIONS, help="By default, the last tenth of --train is held out.")
@kind_option
@click.option("--recipe", default="fast", help="fast (default), cbt-ne, cbt-cn, cnn or dailymail.")
@click.option("--init", metavar="M", help="A model to fine-tune, or 'bundled'.")
@options.training_run
def train(**arguments: Any) -> None:
    """Train a model, or go on from the checkpoint in --out. Prints the best dev accuracy."""
    best = import_asreader_tf().train(**arguments).best
    print_json({"step": best["step"], **best.get("dev", {})})  # only the chief evaluates


@main.command()
@data_argument
@model_option
@click.option(
    "--baseline", type=click.Choice(["frequency", "word-distance"]), help="Score this instead."
)
@click.option(
    "--plot", type=options.Out(".png"), help="A .png of accuracy by length, candidates and rank."
)
def evaluate(
    data: Path,
    split: str,
    kind: str | None,
    model: str | None,
    baseline: str | None,
    plot: Path | None,
) -> None:
    """Print the accuracy on DATA, from 0 to 100."""
    if model is not None and baseline:
        raise InputError("give --model or --baseline, not both")
    corpus = Corpus.open(data, split, kind)
    reading.require_answers(corpus)
    if baseline:
        opinions = baselines.BASELINES[baseline](corpus)
    else:
        opinions = reading.opinions(open_reader(model), corpus)
    print_json({"accuracy": reading.accuracy(opinions, corpus)})
    if plot:
        marks = {baseline or "model": reading.marks(opinions, corpus)}
        plots.draw_accuracy(marks, corpus, plot, data.name)


@main.command()
@data_argument
@model_option
@click.option(
    "--out", type=options.Out(".json"), required=True, help="A .json file of {id: word} to write."
)
def predict(data: Path, split: str, kind: str | None, model: str | None, out: Path) -> None:
    """Answer every question in DATA."""
    corpus = Corpus.open(data, split, kind)
    predictions.write_predictions(out, corpus, reading.opinions(open_reader(model), corpus))


@main.command()
@data_argument
@systems_and_options
def compare(
    data: Path, split: str, kind: str | None, a: str, b: str | None, examples: int, as_json: bool
) -> None:
    """Show what A gets wrong on DATA, or where A and B differ.

    Each is a file that `predict` wrote, or a model as --model takes one.
    """
    corpus = Corpus.open(data, split, kind)
    reading.require_answers(corpus)  # before Keras starts, which is slow
    systems = with_keras_models(a, b, open_reader)
    print_comparison(cloze_reader.compare(corpus, *systems, examples=examples), a, b, as_json)


@main.command()
@options.question_and_context
@model_option
@click.option("--candidates", help="Words between commas. By default, all of the context's.")
@options.top_k(default=5)
@click.option("--json", "as_json", is_flag=True, help="Print answer, score and occurrences.")
def ask(
    question: str,
    context: str,
    model: str | None,
    candidates: str | None,
    top_k: int,
    as_json: bool,
) -> None:
    """Rank words for the gap (___ or XXXXX) in a question."""
    words = [word for word in (candidates or "").replace("|", ",").split(",") if word.strip()]
    ranked = open_reader(model).top_answers(question, context, words, top_k)
    if as_json:
        print_json([dataclasses.asdict(candidate) for candidate in ranked])
        return
    for candidate in ranked:
        places = ", ".join(f"{start}-{end}" for start, end in candidate.occurrences)
        print_text(f"{candidate.score:.4f}  {candidate.answer}  ({places or 'not in the context'})")


@main.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--dev", type=QUESTIONS, required=True, help="The questions that choose members.")
@click.option("--test", type=QUESTIONS, help="Questions to score the result on.")
@kind_option
@click.option("--method", type=click.Choice(["average", "greedy", "top-mean"]), default="average")
@click.option("--share", type=SHARE, help="Of the models, the best to take: 0.7, 1 or 0.2.")
@click.option("--out", type=options.Out(".keras"), help="A .keras file to save the ensemble to.")
def ensemble(out: Path | None, **arguments: Any) -> None:
    """Choose an ensemble on validation data, and print its members and accuracy."""
    joint, result = import_asreader_tf().choose_ensemble(**arguments)
    if out:
        joint.save_whole(out)
    print_json(result)


@main.command()
@options.export
@model_option
def export(format: str, out: Path, model: str | None) -> None:
    """Write a model as an ONNX file or a SavedModel, with its vocabulary and settings."""
    start_keras()
    from asreader_tf.model import ClozeModel

    ClozeModel.load(model).export(out, format)


if __name__ == "__main__":
    main()
