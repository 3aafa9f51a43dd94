"""What the two `compare` commands share, and `carc compare`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import carc_reader
from reader_cli import models, options
from reader_cli.output import print_json, print_text
from reader_core.comparing.findings import Findings
from reader_core.comparing.systems import by_side, needs_keras


def systems_and_options(command: Callable) -> Callable:
    """Gives the command its `a`, `b`, `examples` and `as_json`."""
    a, b = click.argument("a"), click.argument("b", required=False)
    shown = "How many questions of each sort to show."
    examples = click.option("--examples", type=click.IntRange(0), default=3, help=shown)
    as_json = click.option(
        "--json", "as_json", is_flag=True, help="Print it all as one JSON object."
    )
    return a(b(examples(as_json(command))))


def with_keras_models(a: str, b: str | None, open_reader: Callable[[str], Any]) -> list[Any]:
    """The systems, of which those that need Keras are opened. The library opens the others."""
    return [open_reader(name) if needs_keras(name) else name for name in by_side(a, b).values()]


def print_comparison(comparison: Findings, a: str, b: str | None, as_json: bool) -> None:
    names = by_side(a, b)
    if as_json:
        print_json({"systems": names} | comparison.as_dict())
    else:
        heading = "".join(f"{side.upper()}: {name}\n" for side, name in names.items())
        print_text(f"{heading}\n{comparison}")


@click.command(cls=options.Command)
@click.argument("dev", type=options.FILE)
@systems_and_options
@models.layers_option
def compare(dev: Path, a: str, b: str | None, examples: int, as_json: bool) -> None:
    """Show what A gets wrong on DEV, or where A and B differ.

    Each is a file of predictions, or a model as --model takes one.
    """
    systems = with_keras_models(a, b, models.open_reader)
    print_comparison(carc_reader.compare(dev, *systems, examples=examples), a, b, as_json)
