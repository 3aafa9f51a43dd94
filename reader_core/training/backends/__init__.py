"""The few things that differ between Keras's backends."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import keras

from reader_core.errors import InputError
from reader_core.training.epochs import Epochs
from reader_core.training.stepping import Parts
from reader_core.types import Tensor


class Replicas(Protocol):
    """The devices that share each batch."""

    replicas: int
    distributed: bool
    is_chief: bool  # of the workers: the one that evaluates and writes

    def scope(self) -> contextlib.AbstractContextManager:
        """Variables that are made inside live on every replica."""

    def gather(self, value: int) -> list[int]:
        """Every replica's value. All workers must call it together."""

    def train(
        self, model: Any, optimizer: keras.Optimizer, parts: Parts, steps: range
    ) -> Iterator[Tensor]:
        """Start the steps one at a time, and yield each one's loss without waiting for it."""


class Backend(Protocol):
    """What each module of this package offers."""

    def is_out_of_memory(self, error: Exception) -> bool: ...

    def open_devices(self, distribute: str) -> Replicas:
        """Call it before any tensor is made, as TensorFlow requires."""

    def inference_function(
        self, function: Callable, specs: Mapping[str, keras.InputSpec]
    ) -> Callable:
        """`function` with NumPy in and NumPy out, for batches of every size."""

    def dataset(self, model: Any, epochs: Epochs, with_targets: bool) -> Any:
        """What Keras's `fit`, `evaluate` and `predict` take."""


def current() -> Backend:
    name = keras.backend.backend()
    if name == "tensorflow":
        from reader_core.training.backends import on_tensorflow

        return on_tensorflow
    if name == "torch":
        from reader_core.training.backends import on_torch

        return on_torch
    raise InputError(f"KERAS_BACKEND must be tensorflow or torch, not {name}")
