"""The encoder layer (section 2.3)."""

from typing import Any

import keras
from keras import ops

from reader_core.layers.bigru import BiGRU
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class Encoder(keras.layers.Layer):
    """A stack of BiGRUs, which the passage and the question share.

    words (batch, time, D), words_mask (batch, time), optional features (batch, time, F)
    -> (batch, time, 2 * units), or `depth` times as wide if the layers' outputs are joined

    `units` is the size of each direction of its BiGRUs, and `keep_prob` the share of features that
    dropout keeps.
    """

    def __init__(
        self, units: int, depth: int, join: bool, keep_prob: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.depth, self.join, self.keep_prob = units, depth, join, keep_prob
        self.stack = [
            BiGRU(units, keep_prob, name=f"bigru_{number}", dtype=self.dtype_policy)
            for number in range(1, depth + 1)
        ]

    def build(self, words_shape: Shape, features_shape: Shape | None = None) -> None:
        width = words_shape[2] + (features_shape[2] if features_shape else 0)
        for bigru in self.stack:
            bigru.build((None, None, width))
            width = 2 * self.units

    def call(
        self,
        words: Tensor,
        words_mask: Tensor,
        features: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        inputs, spared = [words], 0
        if features is not None:  # too few to drop
            inputs, spared = [words, ops.cast(features, words.dtype)], features.shape[2]
        outputs = [self.stack[0](inputs, words_mask, training=training, spared=spared)]
        for bigru in self.stack[1:]:
            outputs.append(bigru(outputs[-1], words_mask, training=training))
        return ops.concatenate(outputs, axis=2) if self.join else outputs[-1]

    def compute_output_shape(self, words_shape: Shape) -> Shape:
        return (*words_shape[:2], 2 * self.units * (self.depth if self.join else 1))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "units": self.units,
            "depth": self.depth,
            "join": self.join,
            "keep_prob": self.keep_prob,
        }
