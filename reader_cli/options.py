"""The options that both commands take."""

import functools
import logging
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from carc_reader import read_text
from reader_cli.messages import one_line_errors, show_progress
from reader_cli.process import import_file, start_keras
from reader_core.errors import InputError
from reader_core.files.writing import RUN_FILES, check_out
from reader_core.text.tokens import is_blank

logger = logging.getLogger(__name__)

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


# The parameters that name what a command reads. A second value would silently replace the first.
_INPUT_FILES = "data context_file model init avoid train dev test vectors layers"
_INPUT_LISTS = "models books documents"
_TEXTS = "question context candidates"


class Command(click.Command):
    """Loses no input: none is dropped for a second one, or replaced by the output."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        arguments = _with_each_document_named(arguments)
        given = Counter(self.make_parser(context).parse_args(list(arguments))[2])
        for parameter, count in given.items():
            is_input = parameter.name in f"{_INPUT_FILES} {_TEXTS}".split()
            if count > 1 and is_input and not parameter.multiple:
                raise click.UsageError(
                    f"{parameter.opts[0]} is given {count} times, and takes one", context
                )
        return super().parse_args(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        values = (context.params.get(name) for name in f"{_INPUT_FILES} {_INPUT_LISTS}".split())
        inputs = [
            item
            for value in values
            if value
            for item in (value if isinstance(value, tuple) else [value])
        ]
        for parameter in self.params:
            if isinstance(parameter.type, Out) and (out := context.params[parameter.name or ""]):
                parameter.type.check(out, inputs, context.params)
        for path in context.params.pop("layers", ()):
            start_keras()
            import_file(path)
        return super().invoke(context)


def _with_each_document_named(arguments: list[str]) -> list[str]:
    """Click has no option of many values, so `--documents a b` becomes one option for each."""
    named: list[str] = []
    for argument in arguments:
        follows = "--documents" in named[-2:-1] or "".join(named[-1:]).startswith("--documents=")
        is_another = follows and not argument.startswith("-")
        named += ["--documents", argument] if is_another else [argument]
    return named


class Out(click.Path):
    """A file to write, whose name ends in one of the `suffixes` if there are any."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(path_type=Path, readable=False)
        self.suffixes = suffixes

    def check(self, out: Path, inputs: list[str | Path], others: dict[str, Any]) -> None:
        check_out(out, inputs, self.suffixes)


class _RunOut(Out):
    def check(self, out: Path, inputs: list[str | Path], others: dict[str, Any]) -> None:
        # Only files count, since a run may lie in a data folder.
        files = [given for given in inputs if Path(given).is_file()]
        for name in (*RUN_FILES, "repairs.csv"):
            check_out(out / name, files)


class _ExportOut(Out):
    def check(self, out: Path, inputs: list[str | Path], others: dict[str, Any]) -> None:
        if others["format"] == "onnx":  # a SavedModel replaces nothing but an older one
            check_out(out, inputs, [".onnx"])


class Commands(click.Group):
    """A group whose commands report progress, and bad input in one line."""

    command_class = Command

    def invoke(self, context: click.Context) -> Any:
        show_progress()
        with one_line_errors():
            return super().invoke(context)


def context_options(command: Callable) -> Callable:
    file = click.Path(exists=True, allow_dash=True, path_type=Path)
    formats = "Text, HTML, PDF, EPUB or an Office file; - is standard input."
    from_file = click.option("--context-file", type=file, help=formats)
    return click.option("--context", metavar="TEXT")(from_file(command))


def read_context(context: str | None, context_file: Path | None) -> str:
    if (context is None) == (context_file is None):
        raise InputError("give either --context or --context-file")
    if context and os.path.isfile(context):  # noqa: PTH113 (a Path refuses long texts)
        logger.warning("--context is the text itself. To read %s, use --context-file", context)
    if is_blank(text := read_text(context_file) if context_file else context or ""):
        raise InputError("the context is empty")
    return text


def question_and_context(command: Callable) -> Callable:
    """Gives the command its `question`, and its `context` from either of two options."""

    @click.option("--question", required=True, metavar="Q")
    @context_options
    @functools.wraps(command)
    def with_context(context: str | None, context_file: Path | None, **others: Any) -> None:
        command(context=read_context(context, context_file), **others)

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
    out = click.option("--out", type=_RunOut(), required=True, help="The run's folder.")
    steps = click.option("--steps", type=click.IntRange(1), help="By default, the recipe's.")
    return out(steps(settings(command)))


def export(command: Callable) -> Callable:
    """Gives the command its `out`, and its `format` as Keras names it."""

    @click.option("--format", type=click.Choice(["onnx", "saved-model"]), required=True)
    @click.option("--out", type=_ExportOut(), required=True, help="A .onnx file, or a folder.")
    @functools.wraps(command)
    def with_format(format: str, **others: Any) -> None:
        command(format="onnx" if format == "onnx" else "tf_saved_model", **others)

    return with_format


def _as_changes(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    changes = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
        changes[key.strip()] = value.strip()
    return changes
