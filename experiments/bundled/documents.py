"""The model card's figures on long documents: `python -m experiments.bundled.documents DEV`."""

import dataclasses
import functools
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import carc_reader
from carc_reader import Example
from experiments.benchmark import memory
from experiments.benchmark.timing import seconds
from experiments.documents.articles import articles_of
from reader_cli import options
from reader_cli.messages import one_line_errors
from reader_cli.models import open_reader
from reader_cli.output import print_json

QUESTIONS = 1_000
WORDS = (10_000, 30_000, 100_000)


def scores_of(reader: Any, examples: Sequence[Example]) -> dict[str, float]:
    answers = zip(examples, reader.answer_all(examples, min_score=0), strict=True)
    return carc_reader.score(examples, {example.id: answer.answer for example, answer in answers})


def paragraph_and_article(
    reader: Any, examples: Sequence[Example], questions: int = QUESTIONS
) -> dict[str, dict[str, float]]:
    """A sample's scores, with each question asked of its paragraph and of its whole article."""
    sample = random.Random(0).sample(examples, min(questions, len(examples)))
    articles = articles_of(examples)
    whole = [dataclasses.replace(example, context=articles[example.title]) for example in sample]
    return {"paragraph": scores_of(reader, sample), "article": scores_of(reader, whole)}


@click.command()
@click.argument("dev", type=options.FILE)
@click.option("--model", help="By default, the bundled one.")
@click.option("--questions", type=click.IntRange(1), default=QUESTIONS, help="To ask of articles.")
def main(dev: Path, model: str | None, questions: int) -> None:
    """Ask SQuAD's questions of ever longer texts, and of their whole articles."""
    reader, examples = open_reader(model), carc_reader.read_examples(dev)
    words = " ".join(dict.fromkeys(example.context for example in examples)).split()
    reader.answer("Who?", " ".join(words[:2_000]))
    for count in WORDS:
        # No word of this question is in the text, so every window is read: the worst case.
        taken = seconds(functools.partial(reader.answer, "Xyzzy", " ".join(words[:count])))
        print_json({"words": count, "seconds": taken, "peak GB": memory.host_peak()})
    for name, scores in paragraph_and_article(reader, examples, questions).items():
        print_json({"context": name, **scores})


if __name__ == "__main__":
    with one_line_errors():
        main()
