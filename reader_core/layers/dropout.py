"""Dropout with one mask for all time steps (Gal and Ghahramani 2016)."""

from typing import Any

import keras
from keras import ops

from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="reader_core")
class SequenceDropout(keras.layers.Layer):
    """Drops the same features at every step of a (batch, time, features) sequence.

    Each call draws a new mask, so one instance serves all the inputs of the layer that owns it.
    """

    def __init__(self, keep_prob: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.keep_prob = keep_prob
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def call(self, sequence: Tensor, training: bool = False) -> Tensor:
        if not training or self.keep_prob == 1:
            return sequence
        shape = (ops.shape(sequence)[0], 1, sequence.shape[-1])
        kept = keras.random.uniform(shape, dtype="float32", seed=self.seed_generator)
        scale = ops.cast(kept < self.keep_prob, "float32") / self.keep_prob
        return sequence * ops.cast(scale, sequence.dtype)

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return sequence_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"keep_prob": self.keep_prob}
