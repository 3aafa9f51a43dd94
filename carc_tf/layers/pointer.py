"""The output layer (section 2.6, equations 13 to 17): a pointer network."""

from typing import Any

import keras
from keras import ops

from reader_core.layers.dense import Dense, times_matrix
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.initializers import Glorot, Orthogonal
from reader_core.layers.masking import hide_padding
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class Pointer(keras.layers.Layer):
    """Points at the answer's start, takes one BiGRU step on what it saw, and points at the end.

    passage (batch, T, D), question (batch, L, D), and their masks
    -> float32 log-probabilities (batch, 2, T) of the start and of the end, or with `return_logits`
    the scores that they are the softmax of

    The first state is an attention pool of the question. Each direction of the BiGRU takes its
    step on one half of that state.

    `units` is the size of its attention's keys, and `keep_prob` the share of features that dropout
    keeps.
    """

    def __init__(self, units: int, keep_prob: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.keep_prob = units, keep_prob
        self.dropout = SequenceDropout(keep_prob, name="dropout", dtype=self.dtype_policy)
        self.question_keys = Dense(units, "tanh", name="question_keys", dtype=self.dtype_policy)
        self.passage_keys = Dense(
            units, use_bias=False, name="passage_keys", dtype=self.dtype_policy
        )
        self.state_query = Dense(units, use_bias=False, name="state_query", dtype=self.dtype_policy)

    def build(self, passage_shape: Shape) -> None:
        width = passage_shape[2]
        self.pool_vector = self.add_weight((self.units, 1), Glorot(), name="pool_vector")
        self.point_vector = self.add_weight((self.units, 1), Glorot(), name="point_vector")
        starts = {"kernel_initializer": Glorot(), "recurrent_initializer": Orthogonal()}
        self.cells = [
            keras.layers.GRUCell(width // 2, name=name, dtype=self.dtype_policy, **starts)
            for name in ("forward_cell", "backward_cell")
        ]
        for layer in (self.question_keys, self.passage_keys, self.state_query, *self.cells):
            layer.build((None, width))

    def call(
        self,
        passage: Tensor,
        question: Tensor,
        passage_mask: Tensor,
        question_mask: Tensor,
        training: bool = False,
        return_logits: bool = False,
    ) -> Tensor:
        question_keys = self.question_keys(self.dropout(question, training=training))
        state = _pool(question, _attend(question_keys, self.pool_vector, question_mask))
        keys = self.passage_keys(self.dropout(passage, training=training))  # (batch, T, units)

        def point(state: Tensor, keys: Tensor) -> Tensor:
            query = self.state_query(self.dropout(state[:, None, :], training=training))
            return _attend(ops.tanh(keys + query), self.point_vector, passage_mask)

        start = point(state, keys)
        seen = self.dropout(_pool(passage, start)[:, None, :], training=training)[:, 0]
        halves = zip(self.cells, ops.split(state, 2, axis=1), strict=True)
        state = ops.concatenate([cell(seen, [half])[0] for cell, half in halves], axis=1)
        end = point(state, self.keys_of_end(keys, start, passage, passage_mask, training))
        logits = ops.stack([start, end], axis=1)  # (batch, 2, T)
        return logits if return_logits else ops.log_softmax(logits)

    def keys_of_end(
        self, keys: Tensor, start: Tensor, passage: Tensor, passage_mask: Tensor, training: bool
    ) -> Tensor:
        """What the end is pointed at by. Here, the same `keys` as the start."""
        return keys

    def compute_output_shape(self, passage_shape: Shape) -> Shape:
        return passage_shape[0], 2, passage_shape[1]

    def compute_output_spec(self, passage: Tensor, *_: Any, **__: Any) -> keras.KerasTensor:
        return keras.KerasTensor(self.compute_output_shape(passage.shape), "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "keep_prob": self.keep_prob}


def _attend(keys: Tensor, vector: Tensor, mask: Tensor) -> Tensor:
    """(batch, time, units) -> logits (batch, time)."""
    return hide_padding(ops.squeeze(times_matrix(keys, vector), 2), mask)


def _pool(sequence: Tensor, logits: Tensor) -> Tensor:
    """(batch, time, D) -> (batch, D)."""
    weights = ops.cast(ops.softmax(logits), sequence.dtype)
    return ops.squeeze(ops.matmul(weights[:, None, :], sequence), 1)
