"""A padded batch as one matrix of its real tokens: step by step, and longest row first.

The matrix ends in spare rows. They stand for all the padding, so that packing and unpacking are
both plain gathers.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from reader_core.types import Tensor


class Packing(NamedTuple):
    counts: Tensor  # (steps,): the rows that are still running
    positions: Tensor  # (tokens + spare,): where each packed row lies in the flattened batch
    places: Tensor  # (batch, time): the packed row of each position; a spare one for padding

    def pack(self, padded: Tensor) -> Tensor:
        """(batch, time, features) -> (tokens + spare, features), whose gradient must be zero in
        the spare rows."""
        flat = tf.reshape(padded, (-1, padded.shape[-1]))
        return _moved(flat, self.positions, tf.reshape(self.places, [-1]))

    def unpack(self, packed: Tensor) -> Tensor:
        """The reverse. The spare rows must be zeros, and their gradient means nothing."""
        flat = _moved(packed, tf.reshape(self.places, [-1]), self.positions)
        return tf.reshape(flat, (*tf.unstack(tf.shape(self.places)), packed.shape[-1]))


@tf.function(
    input_signature=[tf.TensorSpec(shape, tf.int32) for shape in ([None], [], [])], autograph=False
)
def packing_of(lengths: Tensor, width: Tensor, multiple: Tensor) -> Packing:
    """The packed rows come to a multiple of `multiple`, and at least one is spare."""
    longest_first = tf.argsort(lengths, direction="DESCENDING", stable=True)
    running = tf.range(width)[:, None] < tf.gather(lengths, longest_first)  # (time, batch)
    counts = tf.reduce_sum(tf.cast(running, tf.int32), axis=1)
    tokens = tf.reduce_sum(counts)

    step, rank = tf.unstack(tf.cast(tf.where(running), tf.int32), 2, axis=1)  # (tokens,) each
    positions = tf.gather(longest_first, rank) * width + step
    places = tf.math.invert_permutation(longest_first)[:, None] + tf.cumsum(counts, exclusive=True)
    return Packing(
        counts[: tf.reduce_max(lengths)],
        tf.pad(positions, [[0, multiple - tokens % multiple]]),
        tf.where(tf.range(width) < lengths[:, None], places, tokens),
    )


def _moved(rows: Tensor, there: Tensor, back: Tensor) -> Tensor:
    @tf.custom_gradient
    def move(rows: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        # TensorFlow's own gradient would be a scatter, which takes several times as long.
        return tf.gather(rows, there), lambda up: tf.gather(tf.convert_to_tensor(up), back)

    return move(rows)
