"""The self-attention layer (section 2.5, equations 9 to 12), after R-Net's self-matching."""

from typing import Any

import keras
from keras import ops

from reader_core.layers.bigru import BiGRU
from reader_core.layers.dense import Dense
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.initializers import Glorot
from reader_core.layers.masking import masked_softmax
from reader_core.types import Shape, Tensor

_UNITS_PER_CHUNK = 5


@keras.saving.register_keras_serializable(package="carc_tf")
class SelfAttention(keras.layers.Layer):
    """Matches a sequence against itself, gates the result, and aggregates it with a BiGRU.

    sequence (batch, time, D), sequence_mask (batch, time)
    -> (batch, time, 2 * units), and the attention (batch, time, time)

    Words are matched by the scaled `dot` product of ReLU projections, or in R-Net's `additive`
    form, v · tanh(W x_i + U x_j).

    `form` names one of those two. `units` is the size of each direction of its BiGRU, and of the
    projections, and `keep_prob` the share of features that dropout keeps.
    """

    def __init__(
        self, units: int, form: str = "dot", keep_prob: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.form, self.keep_prob = units, form, keep_prob
        shared = {"use_bias": False, "dtype": self.dtype_policy}
        activation = "relu" if form == "dot" else None
        self.dropout = SequenceDropout(keep_prob, name="dropout", dtype=self.dtype_policy)
        self.query = Dense(units, activation, name="query", **shared)
        self.key = Dense(units, activation, name="key", **shared)
        self.aggregation = BiGRU(units, keep_prob, name="aggregation", dtype=self.dtype_policy)

    def build(self, sequence_shape: Shape) -> None:
        joined_shape = (None, None, 2 * sequence_shape[2])
        self.query.build(sequence_shape)
        self.key.build(sequence_shape)
        if self.form == "additive":
            self.vector = self.add_weight((self.units,), Glorot(), name="vector")
        self.gate = Dense(
            joined_shape[2], "sigmoid", use_bias=False, name="gate", dtype=self.dtype_policy
        )
        self.gate.build(joined_shape)
        self.aggregation.build(joined_shape)

    def call(
        self, sequence: Tensor, sequence_mask: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        queries = self.query(self.dropout(sequence, training=training))  # (batch, time, units)
        keys = self.key(self.dropout(sequence, training=training))
        attention = masked_softmax(self._match(queries, keys), sequence_mask[:, None, :])

        joined = ops.concatenate([sequence, ops.matmul(attention, sequence)], axis=2)
        gated = joined * self.gate(self.dropout(joined, training=training))  # (batch, time, 2 * D)
        return self.aggregation(gated, sequence_mask, training=training), attention

    def _match(self, queries: Tensor, keys: Tensor) -> Tensor:
        """-> (batch, time, time)."""
        if self.form == "dot":
            return ops.einsum("bid,bjd->bij", queries * self.units**-0.5, keys)
        # All units at once would take 2.4 GB a tensor at batch 50 × 400. A few at a time are
        # computed, forgotten, and computed again for the gradient.
        chunks = (slice(at, at + _UNITS_PER_CHUNK) for at in range(0, self.units, _UNITS_PER_CHUNK))
        return sum(
            keras.remat(_additive)(queries[:, :, chunk], keys[:, :, chunk], self.vector[chunk])
            for chunk in chunks
        )

    def compute_output_shape(self, sequence_shape: Shape) -> tuple[Shape, Shape]:
        batch, time, _ = sequence_shape
        return (batch, time, 2 * self.units), (batch, time, time)

    def get_config(self) -> dict[str, Any]:
        arguments = {"units": self.units, "form": self.form, "keep_prob": self.keep_prob}
        return super().get_config() | arguments


def _additive(queries: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
    return ops.sum(ops.tanh(queries[:, :, None, :] + keys[:, None, :, :]) * vector, axis=3)
