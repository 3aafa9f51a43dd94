"""The attention sum, the loss on it, and the weights that the GRUs start from."""

import keras
import numpy as np
from keras import ops

from reader_core.layers.gather import pick_scores
from reader_core.layers.initializers import Orthogonal
from reader_core.layers.masking import hide_padding
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="asreader_tf")
class AttentionSum(keras.layers.Layer):
    """Attends to a document, and sums the attention over each word's occurrences.

    document (batch, T, D), question (batch, D), words (batch, T), document_mask (batch, T)
    -> float32 probabilities (batch, T)

    `words` gives each token the position where its text first occurs. The output has the word's
    probability at that position, and zero everywhere else.
    """

    def call(
        self, document: Tensor, question: Tensor, words: Tensor, document_mask: Tensor
    ) -> Tensor:
        scores = ops.squeeze(ops.matmul(document, question[:, :, None]), 2)  # (batch, T)
        attention = ops.softmax(hide_padding(scores, document_mask))
        batch_size, width = ops.shape(words)
        segments = words + ops.arange(batch_size, dtype="int32")[:, None] * width
        sums = ops.segment_sum(
            ops.reshape(attention, (-1,)), ops.reshape(segments, (-1,)), batch_size * width
        )
        return ops.reshape(sums, (batch_size, width))

    def compute_output_shape(self, document_shape: Shape) -> Shape:
        return document_shape[:2]

    def compute_output_spec(self, document: Tensor, *_: Tensor, **__: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor(self.compute_output_shape(document.shape), "float32")


@keras.saving.register_keras_serializable(package="asreader_tf")
def answer_loss(targets: Tensor, probabilities: Tensor) -> Tensor:
    """-log P(answer) for each example. `targets` (batch, 1) is where the answer first occurs, or
    -1 if the document lacks it, which gives no loss."""
    losses = -ops.log(pick_scores(probabilities, targets[:, 0]) + 1e-30)
    return ops.where(targets[:, 0] < 0, 0.0, losses)


@keras.saving.register_keras_serializable(package="asreader_tf")
class OrthogonalGates(Orthogonal):
    """An orthogonal matrix for each of the three gates that a Keras GRU keeps side by side."""

    def draw(self, random: np.random.RandomState, shape: Shape) -> np.ndarray:
        gate = shape[0], shape[1] // 3
        return np.hstack([Orthogonal.draw(self, random, gate) for _ in range(3)])
