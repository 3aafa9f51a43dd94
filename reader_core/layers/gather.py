"""Looking rows up in a table, without making the host wait for a card."""

import keras
from keras import ops

from reader_core.types import Tensor


def rows_of(table: Tensor | keras.Variable, rows: Tensor) -> Tensor:
    """`table[rows]`, for rows that are not negative."""
    if keras.backend.backend() != "tensorflow" or keras.backend.is_keras_tensor(rows):
        return ops.take(table, rows, axis=0)
    import tensorflow as tf

    # Not `ops.take`, which waits for the card to wrap negative rows round. And from a variable
    # itself, since the gather from its tensor has no int8 kernel on a GPU.
    return tf.gather(table.value if isinstance(table, keras.Variable) else table, rows)


def pick_steps(sequence: Tensor, steps: Tensor) -> Tensor:
    """(batch, time, features), (batch, n) -> (batch, n, features), as one gather of rows."""
    batch_size, width, features = ops.shape(sequence)
    firsts = ops.cast(ops.arange(batch_size, dtype="int32") * width, steps.dtype)
    return rows_of(ops.reshape(sequence, (-1, features)), steps + firsts[:, None])


def pick_scores(scores: Tensor, positions: Tensor) -> Tensor:
    """(batch, time), (batch,) -> (batch,). A negative position counts as 0."""
    steps = ops.maximum(ops.cast(positions, "int32"), 0)[:, None]
    return ops.reshape(pick_steps(ops.expand_dims(scores, 2), steps), (-1,))


@keras.saving.register_keras_serializable(package="reader_core")
class Embedding(keras.layers.Embedding):
    """`keras.layers.Embedding`, by `rows_of`."""

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cast(rows_of(self.embeddings, inputs), self.compute_dtype)
