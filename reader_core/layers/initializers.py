"""Keras's initialisers, drawn by NumPy so that a seed gives the same weights on every backend.

`keras.utils.set_random_seed` seeds them. Each call draws anew.
"""

import math
from typing import Any

import keras
import numpy as np

from reader_core.types import Shape, Tensor


class _DrawnOnHost(keras.initializers.Initializer):
    def __call__(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # NumPy promises that the streams of this kind of generator never change.
        random = np.random.RandomState(np.random.randint(2**31))
        values = self.draw(random, tuple(shape)).astype(np.float32, order="C")
        return keras.ops.convert_to_tensor(values, dtype)

    def draw(self, random: np.random.RandomState, shape: Shape) -> np.ndarray:
        raise NotImplementedError


@keras.saving.register_keras_serializable(package="reader_core")
class Glorot(_DrawnOnHost):
    """Uniform, with the variance that keeps a signal's size both ways. For a vector or a matrix."""

    def draw(self, random: np.random.RandomState, shape: Shape) -> np.ndarray:
        limit = math.sqrt(6 / (shape[0] + shape[-1]))
        return random.uniform(-limit, limit, shape)


@keras.saving.register_keras_serializable(package="reader_core")
class Orthogonal(_DrawnOnHost):
    """A matrix whose rows are orthonormal, or whose columns are if they are fewer."""

    def draw(self, random: np.random.RandomState, shape: Shape) -> np.ndarray:
        tall, triangle = np.linalg.qr(random.standard_normal((max(shape), min(shape))))
        tall *= np.sign(np.diagonal(triangle))  # which libraries would each choose in their own way
        return tall if tall.shape == shape else tall.T


@keras.saving.register_keras_serializable(package="reader_core")
class Normal(_DrawnOnHost):
    """Normal round zero, with the standard deviation `spread`."""

    def __init__(self, spread: float) -> None:
        self.spread = spread

    def draw(self, random: np.random.RandomState, shape: Shape) -> np.ndarray:
        return random.normal(0, self.spread, shape)

    def get_config(self) -> dict[str, Any]:
        return {"spread": self.spread}


@keras.saving.register_keras_serializable(package="reader_core")
class Uniform(_DrawnOnHost):
    """Uniform from -`limit` to `limit`."""

    def __init__(self, limit: float) -> None:
        self.limit = limit

    def draw(self, random: np.random.RandomState, shape: Shape) -> np.ndarray:
        return random.uniform(-self.limit, self.limit, shape)

    def get_config(self) -> dict[str, Any]:
        return {"limit": self.limit}
