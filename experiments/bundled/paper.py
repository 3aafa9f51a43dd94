"""Packs a finished run's last step as the model that `carc_tf.load("paper")` gives."""

from pathlib import Path

import click

from reader_cli.messages import one_line_errors
from reader_cli.process import start_keras


@click.command()
@click.argument("cell", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(cell: Path) -> None:
    """CELL is the run's folder, in RUNS/cells."""
    start_keras()
    from carc_tf import bundled_model, packing
    from reader_core.training import checkpoint
    from reader_core.training.run_folder import RunFolder
    from reader_core.training.stepping import make_optimizer, take_averages

    model = bundled_model.load(cell)  # the best on dev, and the record is of the last step
    (optimizer := make_optimizer(model.settings)).build(model.trainable_weights)
    step = checkpoint.restore(RunFolder(cell).checkpoint, model, optimizer)[-1]["step"]
    take_averages(model, optimizer)
    packing.pack(model, bundled_model.load(), bundled_model.PAPER)
    click.echo(f"Step {step:,} is in {bundled_model.PAPER}", err=True)


if __name__ == "__main__":
    with one_line_errors():
        main()
