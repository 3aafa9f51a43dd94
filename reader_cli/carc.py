"""The `carc` command. Keras is imported only once the arguments and the files have been checked."""

import dataclasses
from pathlib import Path
from typing import Any

import click

from reader_cli import options
from reader_cli.output import print_answers, print_json
from reader_cli.process import start_keras

model_option = click.option(
    "--model",
    metavar="M",
    help="A .keras file or a run folder. By default, the bundled model.",
)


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
    answers = _carc().load(model).top_answers(question, context, top_k)
    if as_json:
        print_json([dataclasses.asdict(answer) for answer in answers])
    else:
        print_answers([(answer.answer, answer.score) for answer in answers], ranked=top_k > 1)


@main.command()
@click.argument("data", type=options.FILE)
@click.option("--out", type=Path, required=True, help="A .json or .csv file to write.")
@model_option
def predict(data: Path, out: Path, model: str | None) -> None:
    """Answer every question in DATA."""
    carc_tf = _carc()
    carc_tf.formats.check_predictions_path(out, data)
    examples = carc_tf.read_examples(data)
    answers = carc_tf.load(model).answer_all(examples)
    carc_tf.formats.write_predictions(out, examples, answers, data)


@main.command()
@click.argument("data", type=options.FILE)
@click.argument("predictions", type=options.FILE)
def score(data: Path, predictions: Path) -> None:
    """Print the exact match and F1 of PREDICTIONS, from 0 to 100."""
    carc_tf = _carc()
    examples = carc_tf.read_examples(data)
    print_json(carc_tf.score(examples, carc_tf.formats.read_predictions(predictions)))


@main.command()
@click.argument("data", type=options.FILE)
@model_option
def evaluate(data: Path, model: str | None) -> None:
    """Answer every question in DATA, and print the scores."""
    carc_tf = _carc()
    examples = carc_tf.read_examples(data)
    carc_tf.scoring.warn_of_misplaced_answers(examples)
    answers = zip(examples, carc_tf.load(model).answer_all(examples), strict=True)
    print_json(carc_tf.score(examples, {example.id: found.answer for example, found in answers}))


@main.command()
@click.option("--train", type=options.FILE, required=True, help="Questions with answers.")
@click.option("--dev", type=options.FILE, help="By default, a tenth of the passages is held out.")
@click.option("--vectors", type=options.FILE, help="By default, the bundled model's.")
@click.option("--recipe", default="fast", help="fast (the default), paper or paper-literal.")
@click.option("--init", metavar="M", help="A model to fine-tune, or 'bundled'.")
@options.training_run
def train(**arguments: Any) -> None:
    """Train a model, or go on from the checkpoint in --out. Prints the best dev scores."""
    best = _carc().train(**arguments).best
    print_json({"step": best["step"], **best.get("dev", {})})  # only the chief evaluates


@main.command()
@options.question_and_context
@model_option
@click.option("--out", type=Path, required=True, help="The HTML page to write.")
def explain(question: str, context: str, model: str | None, out: Path) -> None:
    """Write a page that shows how the model reads a question."""
    carc_tf = _carc()
    from reader_core.files import write_text

    write_text(out, carc_tf.explain(carc_tf.load(model), question, context))


def _carc() -> Any:
    start_keras()
    import carc_tf

    return carc_tf


if __name__ == "__main__":
    main()
