"""A bidirectional GRU that takes the fastest path the hardware offers, on one set of weights."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import ops

from reader_core.layers import hardware
from reader_core.layers.masking import row_lengths
from reader_core.layers.pieces import Pieces, joined
from reader_core.types import Shape, Tensor

_imposed: contextvars.ContextVar[Callable | None] = contextvars.ContextVar("run", default=None)


@contextlib.contextmanager
def running(run: Callable) -> Iterator[None]:
    """Every BiGRU that is called inside computes `run(layer, sequence, mask)`, as exports need."""
    token = _imposed.set(run)
    try:
        yield
    finally:
        _imposed.reset(token)


@keras.saving.register_keras_serializable(package="reader_core")
class BiGRU(keras.layers.Layer):
    """Computes what `Bidirectional(GRU(units))` does on rows that are padded at their ends.

    sequence (batch, time, features), sequence_mask (batch, time) -> (batch, time, 2 * units) with
    zeros as padding, or the two final states (batch, 2 * units). No row may be empty. The
    sequence may be given as a list of its `Pieces`.
    """

    def __init__(
        self,
        units: int,
        return_sequences: bool = True,
        kernel_initializer: str | keras.Initializer = "glorot_uniform",
        recurrent_initializer: str | keras.Initializer = "orthogonal",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.return_sequences = units, return_sequences
        self.kernel_initializer = kernel_initializer
        self.recurrent_initializer = recurrent_initializer
        shared = {
            "kernel_initializer": kernel_initializer,
            "recurrent_initializer": recurrent_initializer,
            "dtype": self.dtype_policy,
        }
        self.forward_gru = keras.layers.GRU(units, return_sequences=True, **shared)
        self.backward_gru = keras.layers.GRU(units, return_sequences=True, **shared)
        self.supports_jit = False  # neither cuDNN nor the packed loops run under XLA

    def build(self, sequence_shape: Shape) -> None:
        self.forward_gru.build(sequence_shape)
        self.backward_gru.build(sequence_shape)

    def call(self, sequence: Tensor | Pieces, sequence_mask: Tensor) -> Tensor:
        if run := _imposed.get():
            return run(self, sequence, sequence_mask)
        if keras.backend.backend() == "tensorflow" and not hardware.gpus():
            return self.run_packed(sequence, sequence_mask)
        return self.run_unmasked(sequence, sequence_mask)

    def run_packed(self, sequence: Tensor | Pieces, sequence_mask: Tensor) -> Tensor:
        from reader_core.layers import packed_gru

        dtype = self.compute_dtype
        directions = [
            packed_gru.Direction(*(ops.cast(weight, dtype) for weight in gru.cell.weights))
            for gru in (self.forward_gru, self.backward_gru)
        ]
        return packed_gru.bigru(sequence, sequence_mask, directions, self.return_sequences)

    def run_unmasked(self, sequence: Tensor | Pieces, sequence_mask: Tensor) -> Tensor:
        """Keras's own GRUs, which reach cuDNN on every backend that has it if they get no mask.

        Reversing each row within its own length keeps its padding last, where it changes nothing.
        """
        if isinstance(sequence, list):
            sequence = joined(sequence)
        last = row_lengths(sequence_mask)[:, None, None] - 1  # (batch, 1, 1)
        steps = ops.arange(ops.shape(sequence)[1], dtype="int32")[None, :, None]
        mirror = ops.maximum(last - steps, 0)  # (batch, time, 1)
        forward = self.forward_gru(sequence)
        backward = self.backward_gru(_pick_steps(sequence, mirror))
        if not self.return_sequences:
            return _pick_steps(ops.concatenate([forward, backward], axis=2), last)[:, 0]
        states = ops.concatenate([forward, _pick_steps(backward, mirror)], axis=2)
        return states * ops.cast(sequence_mask[:, :, None], states.dtype)

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (*sequence_shape[: 2 if self.return_sequences else 1], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "units": self.units,
            "return_sequences": self.return_sequences,
            "kernel_initializer": self.kernel_initializer,
            "recurrent_initializer": self.recurrent_initializer,
        }


def _pick_steps(sequence: Tensor, steps: Tensor) -> Tensor:
    """(batch, time, features), (batch, n, 1) -> (batch, n, features), as one gather of rows."""
    batch_size, width, features = ops.shape(sequence)
    rows = steps[:, :, 0] + ops.arange(batch_size, dtype="int32")[:, None] * width
    return ops.take(ops.reshape(sequence, (-1, features)), rows, axis=0)
