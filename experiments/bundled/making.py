"""Trains the `careful` recipe with a teacher on SQuAD 1.1 and 2.0, less some withheld articles."""

import math
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from carc_reader import Example, read_examples
from reader_cli import options
from reader_cli.messages import one_line_errors, show_progress
from reader_cli.output import print_json
from reader_cli.process import start_keras
from reader_core.errors import InputError

WITHHELD_SHARE = 1 / 20


def split(train: Path, unanswerable: Path) -> tuple[list[Example], list[Example]]:
    """The examples to train on, and those of the withheld articles."""
    answered = read_examples(train)
    titles = {example.context: example.title for example in answered}
    marked = [
        Example(x.id, x.question, x.context, unanswerable=True, title=titles[x.context])
        for x in read_examples(unanswerable)
        if x.unanswerable and x.context in titles
    ]
    if not marked:
        raise InputError(f"{unanswerable} marks no question on {train}'s passages as unanswerable")
    withheld = withheld_titles(sorted(set(titles.values())))
    examples = answered + marked
    return (
        [example for example in examples if example.title not in withheld],
        [example for example in examples if example.title in withheld],
    )


def withheld_titles(titles: Sequence[str]) -> set[str]:
    order = np.random.default_rng(0).permutation(len(titles))
    return {titles[index] for index in order[: math.ceil(WITHHELD_SHARE * len(titles))]}


@click.command()
@click.option("--train", type=options.FILE, help="By default, SQuAD 1.1's is downloaded.")
@click.option("--unanswerable", type=options.FILE, required=True, help="SQuAD 2.0's training file.")
@click.option("--vectors", type=options.FILE, help="By default, GloVe is downloaded.")
@click.option("--only-teacher", is_flag=True, help="Stop once the teacher's labels are cached.")
@click.option("--steps", type=click.IntRange(1))
@click.option("--runs", type=Path, default="runs")
@options.settings
def main(
    train: Path | None,
    unanswerable: Path,
    vectors: Path | None,
    only_teacher: bool,
    steps: int | None,
    runs: Path,
    settings: dict[str, str],
) -> None:
    """Make RUNS/bundled/model.keras, and model.onnx beside it."""
    show_progress()
    start_keras()
    from carc_tf import bundled_model
    from carc_tf.data import official
    from carc_tf.settings import RECIPES
    from carc_tf.training import make_task
    from experiments.bundled import teacher
    from experiments.sweeps.sources import downloaded
    from reader_core.training import loop
    from reader_core.training.run_folder import RunFolder
    from reader_core.training.settings import from_recipe
    from reader_core.training.trainer import open_devices

    chosen = from_recipe(RECIPES, "careful", settings, steps)
    kept, withheld = split(train or downloaded(official.TRAIN, "TRAIN"), unanswerable)
    labels = teacher.soft_labels(kept)
    if only_teacher:
        return
    devices = open_devices(chosen)
    vectors, out = vectors or downloaded(official.GLOVE, "VECTORS"), runs / "bundled"
    task = make_task(kept, withheld, vectors, chosen, soft_labels=labels)
    best = loop.train(task, chosen.for_examples(len(task.lengths)), RunFolder(out), devices).best
    bundled_model.write_graph_beside(out / "model.keras")
    print_json({"step": best["step"], **best["dev"]})
    click.echo(f"The best model on the withheld articles is {out / 'model.keras'}", err=True)


if __name__ == "__main__":
    with one_line_errors():
        main()
