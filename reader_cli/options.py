"""The options that both commands take."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from reader_cli.process import one_line_errors, show_progress
from reader_core.errors import InputError
from reader_core.texts import read_passage

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Commands(click.Group):
    """A group whose commands report progress, and bad input in one line."""

    def invoke(self, context: click.Context) -> Any:
        show_progress()
        with one_line_errors():
            return super().invoke(context)


def question_and_context(command: Callable) -> Callable:
    """Gives the command its `question`, and its `context` from either of two options."""

    @click.option("--question", required=True, metavar="Q")
    @click.option("--context", metavar="TEXT")
    @click.option("--context-file", type=FILE, help="A UTF-8 text file.")
    @functools.wraps(command)
    def with_context(context: str | None, context_file: Path | None, **others: Any) -> None:
        if (context is None) == (context_file is None):
            raise InputError("give either --context or --context-file")
        command(context=read_passage(context_file) if context_file else context, **others)

    return with_context


def top_k(default: int) -> Callable:
    limits = click.IntRange(1, 1000)
    return click.option("--top-k", type=limits, default=default, help="How many answers to give.")


def settings(command: Callable) -> Callable:
    return click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_as_changes,
        help="Change one of the recipe's settings. May be repeated.",
    )(command)


def training_run(command: Callable) -> Callable:
    out = click.option("--out", type=Path, required=True, help="The run's folder.")
    steps = click.option("--steps", type=click.IntRange(1), help="By default, the recipe's.")
    return out(steps(settings(command)))


def _as_changes(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    changes = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
        changes[key.strip()] = value.strip()
    return changes
