"""The `carc compare` command. Keras starts only for a model that needs it."""

from pathlib import Path

import click

from carc_reader import comparing
from reader_cli import options
from reader_cli.models import layers_option, open_reader
from reader_cli.output import print_json, print_text


@click.command(cls=options.Command)
@click.argument("dev", type=options.FILE)
@click.argument("a")
@click.argument("b", required=False)
@click.option(
    "--examples", type=click.IntRange(0), default=3, help="How many questions of each sort to show."
)
@click.option("--json", "as_json", is_flag=True, help="Print it all as one JSON object.")
@layers_option
def compare(dev: Path, a: str, b: str | None, examples: int, as_json: bool) -> None:
    """Show what A gets wrong on DEV, or where A and B differ.

    Each is a file of predictions, or a model as --model takes one.
    """
    given = {"a": a} if b is None else {"a": a, "b": b}
    systems = (open_reader(x) if comparing.needs_keras(x) else x for x in given.values())
    comparison = comparing.compare(dev, *systems, examples=examples)
    if as_json:
        print_json({"systems": given} | comparison.as_dict())
    else:
        names = "".join(f"{side.upper()}: {name}\n" for side, name in given.items())
        print_text(f"{names}\n{comparison}")
