"""Naming and opening a CARC model in a command. Keras starts only for a model that needs it."""

from collections.abc import Callable
from typing import Any

import click

import carc_reader
from reader_cli import options
from reader_cli.process import start_keras
from reader_core.model_names import is_exported

layers_option = click.option(
    "--layers", type=options.FILE, multiple=True, help="A Python file with layers of your own."
)


def model_option(command: Callable) -> Callable:
    kinds = "A .keras file, a run folder, a .onnx export, 'paper', or 'bundled' (the default)."
    return click.option("--model", metavar="M", help=kinds)(layers_option(command))


def open_reader(model: str | None) -> Any:
    """On ONNX Runtime if it can be, and otherwise on Keras."""
    if is_exported(model):
        return carc_reader.load(model)
    return import_carc_tf().load(model)


def import_carc_tf() -> Any:
    start_keras()
    import carc_tf

    return carc_tf
