"""A bidirectional GRU that takes the fastest path the hardware offers, on one set of weights."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
from keras import ops

from reader_core.layers import hardware
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.gather import pick_steps
from reader_core.layers.initializers import Glorot, Orthogonal
from reader_core.layers.joint_gru import JointGRU
from reader_core.layers.masking import row_lengths
from reader_core.layers.pieces import Pieces, joined
from reader_core.types import Shape, Tensor

_MOST_FUSED_UNITS = 128  # the card's kernel keeps the recurrent weights in registers
_MOST_JOINT_UNITS = 128  # over that, the products with zeros may cost more than the steps saved
_FUSED_POLICIES = "float32", "mixed_float16"

_imposed: contextvars.ContextVar[Callable | None] = contextvars.ContextVar("run", default=None)


@contextlib.contextmanager
def running(run: Callable) -> Iterator[None]:
    """Every BiGRU that is called inside computes `run(layer, pieces, mask)`, as exports need."""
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

    In training, each direction drops input features by a mask of its own, one for each row. The
    last `spared` features are never dropped.
    """

    def __init__(
        self,
        units: int,
        keep_prob: float = 1.0,
        return_sequences: bool = True,
        kernel_initializer: str | keras.Initializer | None = None,
        recurrent_initializer: str | keras.Initializer | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.return_sequences = units, return_sequences
        self.dropout = SequenceDropout(keep_prob, name="dropout", dtype=self.dtype_policy)
        self.kernel_initializer = kernel_initializer
        self.recurrent_initializer = recurrent_initializer
        shared = {
            "kernel_initializer": kernel_initializer or Glorot(),
            "recurrent_initializer": recurrent_initializer or Orthogonal(),
            "dtype": self.dtype_policy,
        }
        self.forward_gru = keras.layers.GRU(
            units, return_sequences=True, name="forward_gru", **shared
        )
        self.backward_gru = keras.layers.GRU(
            units, return_sequences=True, name="backward_gru", **shared
        )
        self.joint: JointGRU | None = None
        self.bfloat16 = hardware.products_in_bfloat16() or self.compute_dtype == "bfloat16"
        self.supports_jit = False  # neither cuDNN nor the compiled loops run under XLA

    def build(self, sequence_shape: Shape) -> None:
        self.forward_gru.build(sequence_shape)
        self.backward_gru.build(sequence_shape)
        if hardware.runs_tensorflow_on_card() and self.units <= _MOST_JOINT_UNITS:
            self.joint = JointGRU([self.forward_gru.cell, self.backward_gru.cell])

    def call(
        self,
        sequence: Tensor | Pieces,
        sequence_mask: Tensor,
        training: bool = False,
        spared: int = 0,
    ) -> Tensor:
        pieces = sequence if isinstance(sequence, list) else [sequence]
        if run := _imposed.get():
            return run(self, pieces, sequence_mask)
        scales = None
        if training and self.dropout.keep_prob < 1:
            dropped = self.forward_gru.cell.kernel.shape[0] - spared
            scales = self.dropout.scales(ops.shape(sequence_mask)[0], 2 * dropped)
            scales = ops.swapaxes(ops.reshape(scales, (-1, 2, dropped)), 0, 1)
            if spared:
                scales = ops.pad(scales, ((0, 0), (0, 0), (0, spared)), constant_values=1)
        if hardware.runs_compiled_loops():
            return self.run_compiled(pieces, sequence_mask, scales)
        if self.is_fused:
            return self.run_fused(pieces, sequence_mask, scales)
        if hardware.runs_tensorflow_on_card():
            # Reading has far larger batches, for which a joint GRU would double cuDNN's memory.
            joint = self.joint if training else None
            return self.run_on_cudnn(pieces, sequence_mask, scales, joint)
        return self.run_unmasked(pieces, sequence_mask, scales)

    @property
    def is_fused(self) -> bool:
        suits = self.units <= _MOST_FUSED_UNITS and self.dtype_policy.name in _FUSED_POLICIES
        return suits and hardware.runs_own_kernels()

    def run_fused(self, pieces: Pieces, sequence_mask: Tensor, scales: Tensor = None) -> Tensor:
        from reader_core.layers.card import gru

        cells = self.forward_gru.cell, self.backward_gru.cell
        sequence = ops.cast(joined(pieces), self.compute_dtype)
        return gru.bigru(sequence, sequence_mask, scales, cells, self.return_sequences)

    def run_compiled(self, pieces: Pieces, sequence_mask: Tensor, scales: Tensor = None) -> Tensor:
        """`scales` (2, batch, features) are each direction's dropout masks."""
        from reader_core.layers.cpu import operation

        cells = self.forward_gru.cell, self.backward_gru.cell
        outputs = operation.bigru(
            pieces, sequence_mask, scales, cells, self.return_sequences, self.bfloat16
        )
        return ops.cast(outputs, self.compute_dtype)

    def run_on_cudnn(
        self, pieces: Pieces, sequence_mask: Tensor, scales: Tensor, joint: JointGRU | None
    ) -> Tensor:
        grus = [joint.gru] if joint else [self.forward_gru, self.backward_gru]
        try:
            with _using_cudnn(grus, True):
                return self.run_unmasked(pieces, sequence_mask, scales, joint)
        except ValueError as error:
            if "use_cudnn" not in str(error):
                raise
        hardware.note_missed_cudnn(self.compute_dtype)
        return self.run_portable(pieces, sequence_mask, scales)

    def run_portable(self, pieces: Pieces, sequence_mask: Tensor, scales: Tensor = None) -> Tensor:
        """In operations that every device has, so an export runs where it was not made."""
        with _using_cudnn([self.forward_gru, self.backward_gru], False):
            return self.run_unmasked(pieces, sequence_mask, scales)

    def run_unmasked(
        self,
        pieces: Pieces,
        sequence_mask: Tensor,
        scales: Tensor = None,
        joint: JointGRU | None = None,
    ) -> Tensor:
        """Keras's own GRUs, which reach cuDNN on every backend that has it if they get no mask.

        Reversing each row within its own length keeps its padding last, where it changes nothing.
        """
        ahead = behind = sequence = joined(pieces)
        if scales is not None:
            ahead, behind = (
                sequence * ops.cast(scales[i][:, None], sequence.dtype) for i in (0, 1)
            )
        # In int64, since TensorFlow would fetch int32 from the card to compute on it.
        last = row_lengths(sequence_mask, "int64")[:, None] - 1  # (batch, 1)
        steps = ops.cast(ops.arange(ops.shape(sequence)[1], dtype="int32"), last.dtype)[None, :]
        mirror = ops.maximum(last - steps, 0)  # (batch, time)
        behind = pick_steps(behind, mirror)
        if joint:
            forward, backward = joint(ahead, behind)
        else:
            forward, backward = self.forward_gru(ahead), self.backward_gru(behind)
        if not self.return_sequences:
            return pick_steps(ops.concatenate([forward, backward], axis=2), last)[:, 0]
        states = ops.concatenate([forward, pick_steps(backward, mirror)], axis=2)
        return states * ops.cast(sequence_mask[:, :, None], states.dtype)

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (*sequence_shape[: 2 if self.return_sequences else 1], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "units": self.units,
            "keep_prob": self.dropout.keep_prob,
            "return_sequences": self.return_sequences,
            "kernel_initializer": self.kernel_initializer,
            "recurrent_initializer": self.recurrent_initializer,
        }


@contextlib.contextmanager
def _using_cudnn(grus: Sequence[keras.layers.GRU], demanded: bool) -> Iterator[None]:
    """In place of Keras's "auto", which falls back in silence."""
    for gru in grus:
        gru.use_cudnn = demanded
    try:
        yield
    finally:
        for gru in grus:
            gru.use_cudnn = "auto"
