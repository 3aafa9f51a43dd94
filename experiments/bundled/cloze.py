"""Trains the bundled Attention Sum Reader on both kinds of question from a folder of books."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

import cloze_reader
from cloze_reader import Question, books, read_questions
from cloze_reader.overlap import HeldOutText
from reader_cli import options
from reader_cli.asreader import QUESTIONS, import_asreader_tf
from reader_cli.messages import one_line_errors, show_progress
from reader_cli.output import print_json
from reader_core.errors import InputError
from reader_core.files.writing import replacing

logger = logging.getLogger("experiments.bundled.cloze")  # run as a script, it has no such name

SHARES = {"NE": 0.5, "CN": 1.0}  # of the possible questions. Names are learnt sooner.
MOST_SHARED_SENTENCES = 20  # authors repeat a few stock phrases from book to book
SETTINGS = {"evaluate_every": 1000}


def of_both_kinds(data: Path, split: str) -> Iterator[Question]:
    return itertools.chain.from_iterable(read_questions(data, split, kind) for kind in SHARES)


def write_training_questions(paths: Sequence[Path], data: Path, out: Path) -> None:
    """They share no text with the validation or test questions, of either kind. A book that shares
    much is a draft or a reprint of theirs, and is left out whole."""
    held_out = HeldOutText([*of_both_kinds(data, "valid"), *of_both_kinds(data, "test")])
    kept = []
    for path in paths:
        if (shared := books.count_shared(path, held_out)) > MOST_SHARED_SENTENCES:
            logger.info("%s is left out: %d of its sentences are held out", path.name, shared)
        else:
            kept.append(path)
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for kind, share in SHARES.items():
            file.writelines(books.questions_of(kept, kind, held_out, share=share))


def figures(export: Path, data: Path) -> dict[str, float]:
    reader, accuracies = cloze_reader.load(export), {}
    for kind in SHARES:
        valid = list(read_questions(data, "valid", kind))
        accuracies[f"{kind} valid"] = reader.accuracy(valid)
        accuracies[f"{kind} valid, any word"] = reader.accuracy(
            replace(x, candidates=()) for x in valid
        )
        accuracies[f"{kind} test"] = reader.accuracy(read_questions(data, "test", kind))
    return accuracies


@click.command()
@click.option(
    "--books",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
)
@click.option("--data", type=QUESTIONS, required=True, help="CBT, for validation and test.")
@click.option("--steps", type=click.IntRange(1))
@click.option("--runs", type=Path, default="runs")
@options.settings
def main(folder: Path, data: Path, steps: int | None, runs: Path, settings: dict[str, str]) -> None:
    """Make RUNS/bundled-asreader/model.keras and model.onnx, and print the model card's figures."""
    show_progress()
    if not (paths := sorted(folder.glob("*.txt"))):
        raise InputError(f"{folder} has no .txt file")
    out, questions = runs / "bundled-asreader", runs / "bundled-asreader-questions.txt"
    write_training_questions(paths, data, questions)

    asreader_tf = import_asreader_tf()
    dev = of_both_kinds(data, "valid")
    run = asreader_tf.train(questions, out, dev=dev, steps=steps, settings=SETTINGS | settings)
    asreader_tf.load(out).export(out / "model.onnx", "onnx")

    print_json({"step": run.best["step"], **figures(out / "model.onnx", data)})
    click.echo(f"The best model on the validation questions is {out / 'model.keras'}", err=True)


if __name__ == "__main__":
    with one_line_errors():
        main()
