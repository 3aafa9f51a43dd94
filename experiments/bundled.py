"""Trains the `careful` recipe on SQuAD 1.1 and 2.0, less the articles that it withholds."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from carc_reader import Example, read_examples
from reader_cli import options
from reader_cli.output import print_json
from reader_cli.process import one_line_errors, show_progress, start_keras
from reader_core.errors import InputError

WITHHELD_SHARE = 1 / 20


def split(train: Path, unanswerable: Path) -> tuple[list[Example], list[Example]]:
    """The examples to train on, and those of the withheld articles."""
    answered = read_examples(train)
    titles = {each.context: each.title for each in answered}
    marked = [
        Example(x.id, x.question, x.context, unanswerable=True, title=titles[x.context])
        for x in read_examples(unanswerable)
        if x.unanswerable and x.context in titles
    ]
    if not marked:
        raise InputError(f"{unanswerable} marks no question on {train}'s passages as unanswerable")
    withheld = _withheld(sorted(set(titles.values())))
    examples = answered + marked
    return (
        [each for each in examples if each.title not in withheld],
        [each for each in examples if each.title in withheld],
    )


def _withheld(titles: Sequence[str]) -> set[str]:
    order = np.random.default_rng(0).permutation(len(titles))
    return {titles[index] for index in order[: math.ceil(WITHHELD_SHARE * len(titles))]}


@click.command()
@click.option("--train", type=options.FILE, help="By default, SQuAD 1.1's is downloaded.")
@click.option("--unanswerable", type=options.FILE, required=True, help="SQuAD 2.0's training file.")
@click.option("--vectors", type=options.FILE, help="By default, GloVe is downloaded.")
@click.option("--steps", type=click.IntRange(1))
@click.option("--runs", type=Path, default="runs")
@options.settings
def main(
    train: Path | None, unanswerable: Path, vectors: Path | None, runs: Path, **given: Any
) -> None:
    """Make RUNS/bundled/model.keras, and model.onnx beside it."""
    show_progress()
    start_keras()
    import carc_tf
    from carc_tf import bundled_model, official
    from experiments.sources import downloaded

    kept, withheld = split(train or downloaded(official.TRAIN, "TRAIN"), unanswerable)
    vectors, out = vectors or downloaded(official.GLOVE, "VECTORS"), runs / "bundled"
    best = carc_tf.train(kept, out, dev=withheld, vectors=vectors, recipe="careful", **given).best
    bundled_model.write_graph_beside(out / "model.keras")
    print_json({"step": best["step"], **best["dev"]})
    click.echo(f"The best model on the withheld articles is {out / 'model.keras'}", err=True)


if __name__ == "__main__":
    with one_line_errors():
        main()
