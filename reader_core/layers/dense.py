"""Keras's dense layer, as our layers use it."""

from typing import Any

import keras
from keras import ops

from reader_core.layers.initializers import Glorot
from reader_core.types import Tensor


def times_matrix(vectors: Tensor, matrix: Tensor) -> Tensor:
    """(..., D) @ (D, units). On three dimensions `ops.matmul` works its shapes out on the card, and
    the host waits for them."""
    *leading, width = ops.shape(vectors)
    product = ops.matmul(ops.reshape(vectors, (-1, width)), matrix)
    return ops.reshape(product, (*leading, matrix.shape[1]))


@keras.saving.register_keras_serializable(package="reader_core")
class Dense(keras.layers.Dense):
    """`keras.layers.Dense` by `times_matrix`, whose first weights are the same on every backend."""

    def __init__(self, units: int, activation: str | None = None, **kwargs: Any) -> None:
        super().__init__(units, activation, **{"kernel_initializer": Glorot()} | kwargs)

    def call(self, inputs: Tensor) -> Tensor:
        product = times_matrix(inputs, self.kernel)
        return self.activation(ops.add(product, self.bias) if self.use_bias else product)
