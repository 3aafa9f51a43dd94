"""Keras's dense layer, as our layers use it."""

from typing import Any

import keras

from reader_core.layers.initializers import Glorot


@keras.saving.register_keras_serializable(package="reader_core")
class Dense(keras.layers.Dense):
    """`keras.layers.Dense`, whose first weights are the same on every backend."""

    def __init__(self, units: int, activation: str | None = None, **kwargs: Any) -> None:
        super().__init__(units, activation, **{"kernel_initializer": Glorot()} | kwargs)
