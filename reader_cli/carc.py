"""The `carc` command. Keras starts only for a command or a model that needs it."""

import dataclasses
import functools
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import carc_reader
from carc_reader.chances import LOW_SCORE
from carc_reader.data_files.questions import read_questions
from carc_reader.documents.asking import MIN_SCORE
from carc_reader.documents.index import Index
from carc_reader.documents.index_files import remove_orphans
from carc_reader.predictions import read_predictions, write_predictions
from carc_reader.scoring import warn_of_misplaced_answers
from reader_cli import options
from reader_cli.cache import cache
from reader_cli.compare import compare
from reader_cli.conversation import converse
from reader_cli.models import import_carc_tf, layers_option, model_option, open_reader
from reader_cli.output import count_skipped, explain_decline, print_answers, print_json
from reader_core.errors import InputError
from reader_core.files.writing import write_text
from reader_formats.extraction import STANDARD_INPUT

logger = logging.getLogger("reader_cli.carc")  # its name is __main__ under `python -m`

DOCUMENTS = click.Path(exists=True, readable=False, path_type=Path)


def answering_options(command: Callable) -> Callable:
    """Gives the command its `model`, its `documents`, and its `min_score` if that is given."""

    @click.option(
        "--documents", type=DOCUMENTS, multiple=True, metavar="PATH...", help="Files and folders."
    )
    @click.option(
        "--min-score",
        type=click.FloatRange(0, 1),
        help=f"Below it, the answer is empty. By default {LOW_SCORE}, and {MIN_SCORE} for "
        "documents; 0 for a model whose score is not calibrated.",
    )
    @model_option
    @functools.wraps(command)
    def with_threshold(min_score: float | None, **others: Any) -> None:
        command(**others, **({} if min_score is None else {"min_score": min_score}))

    return with_threshold


@click.group(cls=options.Commands)
def main() -> None:
    """Answer questions about a passage with CARC, and train it."""
    remove_orphans()


main.add_command(cache)
main.add_command(compare)


@main.command()
@click.option("--question", metavar="Q", help="By default, one a line from standard input.")
@options.context_options
@answering_options
@options.top_k(default=1)
@click.option("--json", "as_json", is_flag=True, help="Print answer, start, end and score.")
def ask(
    question: str | None,
    context: str | None,
    context_file: Path | None,
    documents: tuple[Path, ...],
    model: str | None,
    top_k: int,
    as_json: bool,
    **threshold: float,
) -> None:
    """Answer questions about a text of any length, or about files and folders."""
    if bool(documents) != (context is None and context_file is None):
        raise InputError("give either --context or --context-file, or else --documents")
    if question is None and context_file == STANDARD_INPUT:
        raise InputError("standard input can't be both the text and the questions: give --question")
    if question is None and sys.stdin is None:
        raise InputError("standard input is closed")
    if documents:
        answer = (asked := carc_reader.Documents(documents, open_reader(model))).top_answers
    else:
        text = options.read_context(context, context_file)
        answer = functools.partial(open_reader(model).top_answers, context=text)

    def reply(question: str) -> None:
        answers = answer(question, top_k=top_k, **threshold)
        if as_json:
            print_json([dataclasses.asdict(answer) for answer in answers])
        else:
            print_answers(answers, ranked=top_k > 1)
        sys.stdout.flush()  # the notes come after it
        if not (best := answers[0]).answer:
            explain_decline(best)
            if documents:
                count_skipped(asked)
        elif best.score < (MIN_SCORE if documents else LOW_SCORE):
            logger.warning("the score is only %.2f, so the answer is likely wrong", best.score)
        elif len(answers) < top_k and not threshold:
            logger.info("--min-score 0 shows the less likely answers too")

    if question is None:
        converse(reply, unanswered="[]" if as_json else "")
    else:
        reply(question)


@main.command()
@click.argument("paths", metavar="PATH...", type=DOCUMENTS, nargs=-1, required=True)
def index(paths: tuple[Path, ...]) -> None:
    """Index files and folders ahead of time, as `ask --documents` does by itself."""
    (made := Index(paths)).refresh()
    files, passages, problems = made.contents()
    for problem in problems:
        logger.warning("%s", problem)
    skipped = sum(problem.is_skipped for problem in problems)
    counts = {"files": files, "skipped": skipped, "passages": passages}
    print_json(counts | {"index": str(made.path)})


@main.command()
@click.argument("data", type=options.FILE)
@click.option(
    "--out", type=options.Out(".json", ".csv"), required=True, help="A .json or .csv file to write."
)
@answering_options
def predict(data: Path, out: Path, **answering: Any) -> None:
    """Answer every question in DATA."""
    examples, source = read_questions(data, need_passages=not answering["documents"])
    write_predictions(out, examples, _answer_all(examples, **answering), source.table)


@main.command()
@click.argument("data", type=options.FILE)
@click.argument("predictions", type=options.FILE)
def score(data: Path, predictions: Path) -> None:
    """Print the exact match and F1 of PREDICTIONS, from 0 to 100."""
    examples, _ = read_questions(data, need_answers=True, need_passages=False)
    print_json(carc_reader.score(examples, read_predictions(predictions), apart=True))


@main.command()
@click.argument("data", type=options.FILE)
@answering_options
def evaluate(data: Path, **answering: Any) -> None:
    """Answer every question in DATA, and print the scores."""
    examples, _ = read_questions(data, need_answers=True, need_passages=not answering["documents"])
    if not answering["documents"]:
        warn_of_misplaced_answers(examples)
    if all(example.answers for example in examples):  # so declining could only lose
        answering.setdefault("min_score", 0)
    print_json(carc_reader.score(examples, _answer_all(examples, **answering), apart=True))


@main.command()
@click.option("--train", type=options.FILE, required=True, help="Questions with answers.")
@click.option("--dev", type=options.FILE, help="By default, a tenth of the passages is held out.")
@click.option("--vectors", type=options.FILE, help="By default, the bundled model's.")
@click.option(
    "--recipe", default="fast", help="fast (the default), careful, paper or paper-literal."
)
@click.option("--init", metavar="M", help="A model to fine-tune, 'bundled' or 'paper'.")
@layers_option
@options.training_run
def train(**arguments: Any) -> None:
    """Train a model, or go on from the checkpoint in --out. Prints the best dev scores."""
    best = import_carc_tf().train(**arguments).best
    print_json({"step": best["step"], **best.get("dev", {})})  # only the chief evaluates


@main.command()
@options.question_and_context
@model_option
@click.option("--out", type=options.Out(), required=True, help="The HTML page to write.")
def explain(question: str, context: str, model: str | None, out: Path) -> None:
    """Write a page that shows how the model reads a question."""
    carc_tf = import_carc_tf()
    write_text(out, carc_tf.explain(carc_tf.load(model), question, context))


@main.command()
@options.export
@model_option
def export(format: str, out: Path, model: str | None) -> None:
    """Write a model as an ONNX file or a SavedModel, with its vocabulary and settings."""
    import_carc_tf().load(model).export(out, format)


def _answer_all(
    examples: list[carc_reader.Example], model: str | None, documents: tuple, **threshold: float
) -> list[Any]:
    asked = (
        carc_reader.Documents(documents, open_reader(model)) if documents else open_reader(model)
    )
    answers = asked.answer_all(examples, **threshold)
    if declined := sum(not answer.answer for answer in answers):
        logger.info(
            "Questions with no likely answer, which is left empty: %d of %d. "
            "--min-score 0 gives the best guess",
            declined,
            len(answers),
        )
        if documents:
            count_skipped(asked)
    return answers


if __name__ == "__main__":
    main()
