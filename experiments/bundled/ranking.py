"""Fits the score of answers from documents: `python -m experiments.bundled.ranking --help`."""

import os
import tempfile
from collections import Counter
from pathlib import Path

import click

import carc_reader
from experiments.bundled.making import withheld_titles
from experiments.documents.fitting import fit
from experiments.documents.questions import ask, ask_articles, outcomes, read_questions
from reader_cli import options
from reader_cli.messages import one_line_errors
from reader_cli.output import print_json


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("questions", type=options.FILE)
@click.option("--fit", "train", type=options.FILE, help="SQuAD's training set, to fit on too.")
def main(folder: Path, questions: Path, train: Path | None) -> None:
    """Count the answers to QUESTIONS, each a line of JSON with its `question`, its `answers` and
    its `source` in FOLDER. With --fit, each file's are scored by a fit on the other files'."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CARC_CACHE"] = scratch
        asked = ask(folder, read_questions(questions))
        articles = ask_articles(_withheld(train), Path(scratch, "articles")) if train else []
    fits = {
        fold: fit([other for other in asked if other.fold != fold], articles) if train else ()
        for fold in {question.fold for question in asked}
    }
    counts = Counter(
        name for question in asked for name in outcomes(question, *fits[question.fold])
    )
    print_json(dict(sorted(counts.items())))
    if train:
        weights, no_answer = fit(asked, articles)
        print_json({"weights": weights._asdict(), "no answer": no_answer})


def _withheld(train: Path) -> list[carc_reader.Example]:
    """The questions that the bundled model did not learn from."""
    examples = carc_reader.read_examples(train)
    titles = withheld_titles(sorted({example.title for example in examples}))
    return [example for example in examples if example.title in titles]


if __name__ == "__main__":
    with one_line_errors():
        main()
