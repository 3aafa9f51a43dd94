"""The `asreader` command. Each subcommand starts Keras before it imports the library."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from reader_cli import options
from reader_cli.output import print_json, print_text
from reader_cli.process import start_keras
from reader_core.errors import InputError

QUESTIONS = click.Path(exists=True, path_type=Path)
KIND = click.Choice(["NE", "CN"], case_sensitive=False)
SHARE = click.FloatRange(0, 1, min_open=True)

model_option = click.option("--model", required=True, help="A .keras file or a run folder.")
kind_option = click.option("--kind", type=KIND, help="Which questions, of the whole CBT.")


def data_argument(command: Callable) -> Callable:
    splits = click.Choice(["train", "valid", "test"])
    split = click.option("--split", type=splits, default="test", help="Of a whole data set.")
    return click.argument("data", type=QUESTIONS)(split(kind_option(command)))


@click.group(cls=options.Commands)
def main() -> None:
    """Fill the gap in a question with the Attention Sum Reader, and train it."""


@main.command()
@click.argument("books", metavar="BOOK...", type=options.FILE, nargs=-1, required=True)
@click.option("--kind", type=KIND, required=True, help="Named entities or common nouns.")
@click.option("--out", type=Path, required=True, help="The file to write, in CBT's format.")
@click.option("--seed", type=int, default=0)
@click.option("--share", type=SHARE, default=1.0, help="Of the possible questions, to keep.")
@click.option("--avoid", type=QUESTIONS, multiple=True, help="Questions to share no text with.")
def make_questions(**arguments: Any) -> None:
    """Make cloze questions from plain-text books."""
    start_keras()
    from asreader_tf import books

    print_json({"questions": books.make_questions(**arguments)})


@main.command()
@click.option("--train", type=QUESTIONS, required=True, help="A file, folder or archive.")
@click.option("--dev", type=QUESTIONS, required=True, help="Validation questions.")
@kind_option
@click.option("--recipe", default="fast", help="fast (default), cbt-ne, cbt-cn, cnn or dailymail.")
@options.training_run
def train(**arguments: Any) -> None:
    """Train a model, or go on from the checkpoint in --out. Prints the best dev accuracy."""
    start_keras()
    import asreader_tf

    best = asreader_tf.train(**arguments).best
    print_json({"step": best["step"], **best.get("dev", {})})  # only the chief evaluates


@main.command()
@data_argument
@click.option("--model", help="A .keras file or a run folder.")
@click.option("--baseline", type=click.Choice(["frequency", "word-distance"]), help="Or this.")
@click.option("--plot", type=Path, help="A .png of accuracy by length, candidates and rank.")
def evaluate(
    data: Path, split: str, kind: str | None, model: str, baseline: str, plot: Path | None
) -> None:
    """Print the accuracy on DATA, from 0 to 100."""
    if bool(model) == bool(baseline):
        raise InputError("give either --model or --baseline")
    if plot and plot.suffix.lower() != ".png":
        raise InputError(f"{plot}: the name of the plot must end in .png")
    start_keras()
    from asreader_tf import baselines, load, plots, reading
    from asreader_tf.corpus import Corpus

    corpus = Corpus.open(data, split, kind)
    reading.require_answers(corpus)
    found = (
        reading.opinions(load(model), corpus) if model else baselines.BASELINES[baseline](corpus)
    )
    print_json({"accuracy": reading.accuracy(found, corpus)})
    if plot:
        marks = {baseline or "model": reading.marks(found, corpus)}
        plots.draw_accuracy(marks, corpus, plot, data.name)


@main.command()
@data_argument
@model_option
@click.option("--out", type=Path, required=True, help="A .json file of {id: word} to write.")
def predict(data: Path, split: str, kind: str | None, model: str, out: Path) -> None:
    """Answer every question in DATA."""
    start_keras()
    from asreader_tf import load, predictions, reading
    from asreader_tf.corpus import Corpus

    predictions.check_predictions_path(out)
    corpus = Corpus.open(data, split, kind)
    predictions.write_predictions(out, corpus, reading.opinions(load(model), corpus))


@main.command()
@options.question_and_context
@model_option
@click.option("--candidates", help="Words between commas. By default, all of the context's.")
@options.top_k(default=5)
@click.option("--json", "as_json", is_flag=True, help="Print answer, score and occurrences.")
def ask(
    question: str, context: str, model: str, candidates: str | None, top_k: int, as_json: bool
) -> None:
    """Rank words for the gap (___ or XXXXX) in a question."""
    start_keras()
    from asreader_tf import load

    words = [word for word in (candidates or "").replace("|", ",").split(",") if word.strip()]
    ranked = load(model).top_answers(question, context, words, top_k)
    if as_json:
        print_json([dataclasses.asdict(each) for each in ranked])
        return
    for each in ranked:
        places = ", ".join(f"{start}-{end}" for start, end in each.occurrences)
        print_text(f"{each.score:.4f}  {each.answer}  ({places or 'not in the context'})")


@main.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--dev", type=QUESTIONS, required=True, help="The questions that choose members.")
@click.option("--test", type=QUESTIONS, help="Questions to score the result on.")
@kind_option
@click.option("--method", type=click.Choice(["average", "greedy", "top-mean"]), default="average")
@click.option("--share", type=SHARE, help="Of the models, the best to take: 0.7, 1 or 0.2.")
@click.option("--out", type=Path, help="A .keras file to save the ensemble to.")
def ensemble(
    models: tuple[str, ...],
    dev: Path,
    test: Path | None,
    kind: str | None,
    method: str,
    share: float | None,
    out: Path | None,
) -> None:
    """Choose an ensemble on validation data, and print its members and accuracy."""
    if out and (out.suffix != ".keras" or out.resolve() in {Path(m).resolve() for m in models}):
        raise InputError(f"{out}: the ensemble needs a .keras file of its own")
    start_keras()
    from asreader_tf import ASReader, Ensemble, reading
    from asreader_tf.corpus import Corpus
    from asreader_tf.ensemble import choose

    corpora = {"dev": Corpus.open(dev, "valid", kind)}
    corpora |= {"test": Corpus.open(test, "test", kind)} if test else {}
    readers = [ASReader.load(model) for model in models]
    opinions = [reading.opinions(reader, corpora["dev"]) for reader in readers]
    taken = choose(opinions, corpora["dev"], method, share)
    members = [readers[index] for index in taken]
    joint = Ensemble.of(members)
    result: dict[str, Any] = {"members": [models[index] for index in taken]}
    for name, corpus in corpora.items():
        result[f"{name}_accuracy"] = joint.accuracy(corpus)
        if method == "top-mean":  # the paper's row: the members' own accuracies, averaged
            result[f"{name}_mean_of_members"] = fmean(each.accuracy(corpus) for each in members)
    if out:
        joint.save_whole(out)
    print_json(result)


if __name__ == "__main__":
    main()
