"""TensorFlow's threads don't survive a fork, so a forked worker would wait for them for ever."""

import functools
import os

import keras

from reader_core.errors import InputError


def require_own_process() -> None:
    if keras.backend.backend() == "tensorflow" and _first_to_compute() != os.getpid():
        raise InputError(
            "TensorFlow can't run in a process that was forked after a model was loaded: load the "
            'model in the workers alone, start them with "spawn", or use an ONNX export, such as '
            "carc_reader.load()"
        )


@functools.cache
def _first_to_compute() -> int:
    return os.getpid()
