"""The few things that differ between Keras's backends. Each module offers the same names."""

import importlib
from types import ModuleType

import keras

from reader_core.errors import InputError


def current() -> ModuleType:
    name = keras.backend.backend()
    if name not in ("tensorflow", "torch"):
        raise InputError(f"KERAS_BACKEND must be tensorflow or torch, not {name}")
    return importlib.import_module(f"{__name__}.on_{name}")
