"""The model card's figures on long documents: `python -m experiments.documents DEV`."""

import dataclasses
import functools
import json
import random
from pathlib import Path

import click

from experiments.benchmark import memory
from experiments.benchmark.timing import seconds
from reader_cli import options
from reader_cli.output import print_json
from reader_cli.process import one_line_errors, start_keras

QUESTIONS = 1_000
WORDS = (10_000, 30_000, 100_000)


def articles_by_paragraph(squad: Path) -> dict[str, str]:
    articles: dict[str, str] = {}
    for article in json.loads(squad.read_bytes())["data"]:
        paragraphs = [paragraph["context"] for paragraph in article["paragraphs"]]
        articles |= dict.fromkeys(paragraphs, "\n\n".join(paragraphs))
    return articles


@click.command()
@click.argument("dev", type=options.FILE)
@click.option("--model", help="By default, the bundled one.")
def main(dev: Path, model: str | None) -> None:
    """Ask SQuAD's questions of ever longer texts, and of their whole articles."""
    start_keras()
    import carc_tf

    reader, examples = carc_tf.load(model), carc_tf.read_examples(dev)
    words = " ".join(dict.fromkeys(example.context for example in examples)).split()
    reader.answer("Who?", " ".join(words[:2_000]))
    for count in WORDS:
        # No word of this question is in the text, so every window is read: the worst case.
        taken = seconds(functools.partial(reader.answer, "Xyzzy", " ".join(words[:count])))
        print_json({"words": count, "seconds": taken, "peak GB": memory.host_peak()})

    sample = random.Random(0).sample(examples, min(QUESTIONS, len(examples)))
    articles = articles_by_paragraph(dev)
    whole = [dataclasses.replace(each, context=articles[each.context]) for each in sample]
    for name, asked in (("paragraph", sample), ("article", whole)):
        answers = zip(asked, reader.answer_all(asked), strict=True)
        scores = carc_tf.score(asked, {example.id: found.answer for example, found in answers})
        print_json({"context": name, **scores})


if __name__ == "__main__":
    with one_line_errors():
        main()
