"""The `carc` command. Keras starts only for a command or a model that needs it."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import carc_reader
from carc_reader.formats import read_predictions, write_predictions
from carc_reader.formats.questions import read_questions
from carc_reader.scoring import warn_of_misplaced_answers
from reader_cli import options
from reader_cli.output import print_answers, print_json
from reader_cli.process import start_keras
from reader_core.files import write_text
from reader_core.text.exports import is_onnx

layers_option = click.option(
    "--layers", type=options.FILE, multiple=True, help="A Python file with layers of your own."
)


def model_option(command: Callable) -> Callable:
    kinds = "A .keras file, a run folder or a .onnx export. By default, the bundled model."
    return click.option("--model", metavar="M", help=kinds)(layers_option(command))


@click.group(cls=options.Commands)
def main() -> None:
    """Answer questions about a passage with CARC, and train it."""


@main.command()
@options.question_and_context
@model_option
@options.top_k(default=1)
@click.option("--json", "as_json", is_flag=True, help="Print answer, start, end and score.")
def ask(question: str, context: str, model: str | None, top_k: int, as_json: bool) -> None:
    """Answer one question about a text of any length."""
    answers = _reader(model).top_answers(question, context, top_k)
    if as_json:
        print_json([dataclasses.asdict(answer) for answer in answers])
    else:
        print_answers([(answer.answer, answer.score) for answer in answers], ranked=top_k > 1)


@main.command()
@click.argument("data", type=options.FILE)
@click.option(
    "--out", type=options.Out(".json", ".csv"), required=True, help="A .json or .csv file to write."
)
@model_option
def predict(data: Path, out: Path, model: str | None) -> None:
    """Answer every question in DATA."""
    examples, source = read_questions(data)
    write_predictions(out, examples, _reader(model).answer_all(examples), source.table)


@main.command()
@click.argument("data", type=options.FILE)
@click.argument("predictions", type=options.FILE)
def score(data: Path, predictions: Path) -> None:
    """Print the exact match and F1 of PREDICTIONS, from 0 to 100."""
    examples = carc_reader.read_examples(data, need_answers=True)
    print_json(carc_reader.score(examples, read_predictions(predictions)))


@main.command()
@click.argument("data", type=options.FILE)
@model_option
def evaluate(data: Path, model: str | None) -> None:
    """Answer every question in DATA, and print the scores."""
    examples = carc_reader.read_examples(data, need_answers=True)
    warn_of_misplaced_answers(examples)
    answers = zip(examples, _reader(model).answer_all(examples), strict=True)
    print_json(carc_reader.score(examples, {each.id: found.answer for each, found in answers}))


@main.command()
@click.option("--train", type=options.FILE, required=True, help="Questions with answers.")
@click.option("--dev", type=options.FILE, help="By default, a tenth of the passages is held out.")
@click.option("--vectors", type=options.FILE, help="By default, the bundled model's.")
@click.option("--recipe", default="fast", help="fast (the default), paper or paper-literal.")
@click.option("--init", metavar="M", help="A model to fine-tune, or 'bundled'.")
@layers_option
@options.training_run
def train(**arguments: Any) -> None:
    """Train a model, or go on from the checkpoint in --out. Prints the best dev scores."""
    best = _carc().train(**arguments).best
    print_json({"step": best["step"], **best.get("dev", {})})  # only the chief evaluates


@main.command()
@options.question_and_context
@model_option
@click.option("--out", type=options.Out(), required=True, help="The HTML page to write.")
def explain(question: str, context: str, model: str | None, out: Path) -> None:
    """Write a page that shows how the model reads a question."""
    carc_tf = _carc()
    write_text(out, carc_tf.explain(carc_tf.load(model), question, context))


@main.command()
@options.export
@model_option
def export(format: str, out: Path, model: str | None) -> None:
    """Write a model as an ONNX file or a SavedModel, with its vocabulary and settings."""
    _carc().load(model).export(out, format)


def _reader(model: str | None) -> Any:
    if model is None or model == "bundled" or is_onnx(model):
        return carc_reader.load(model)
    return _carc().load(model)


def _carc() -> Any:
    start_keras()
    import carc_tf

    return carc_tf


if __name__ == "__main__":
    main()
