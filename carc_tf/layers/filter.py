"""The filter layer, or adaptive adjustment (section 2.2, equation 3)."""

import keras
from keras import ops

from reader_core.layers.masking import hide_padding
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class Filter(keras.layers.Layer):
    """Scales each passage word by its largest cosine with a word of the question.

    passage (batch, T, D), question (batch, L, D), question_mask (batch, L)
    -> the scaled passage (batch, T, D), and each word's relevance (batch, T)
    """

    def call(
        self, passage: Tensor, question: Tensor, question_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        directions = question * _inverse_norms(question)
        products = ops.einsum("btd,bld->btl", passage, directions)  # (batch, T, L)
        largest = ops.max(hide_padding(products, question_mask[:, None, :]), axis=2, keepdims=True)
        relevance = ops.cast(largest, passage.dtype) * _inverse_norms(passage)  # (batch, T, 1)
        return passage * relevance, ops.squeeze(relevance, 2)

    def compute_output_shape(self, passage_shape: Shape) -> tuple[Shape, Shape]:
        return passage_shape, passage_shape[:2]


def _inverse_norms(vectors: Tensor) -> Tensor:
    """(batch, time, 1). The gradient of a sum that dropped its axis would wait for the card."""
    squares = ops.sum(ops.square(ops.cast(vectors, "float32")), axis=2, keepdims=True)
    return ops.cast(ops.rsqrt(squares + 1e-6), vectors.dtype)
