"""The BiGRU tuned for TensorFlow on a CPU.

It computes what `keras.layers.GRU` does, on the same weights, with less work:

- Real tokens are packed step by step, longest row first, so padding costs nothing.
- All inputs are projected in one product, and each weight's gradient is one product too.
- Each direction is a small loop of its own, so the two run on different cores.

It needs no XLA, so one trace serves every batch size and length.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from reader_core.layers import pieces
from reader_core.layers.masking import row_lengths
from reader_core.layers.pieces import Pieces
from reader_core.types import Tensor


class Packing:
    """Where each real token of a padded batch goes, in each direction of reading."""

    def __init__(self, lengths: Tensor, width: Tensor) -> None:
        self.batch_size, self.width = tf.shape(lengths)[0], width
        self.counts, self.positions, self.mirror, self.last = _plan(lengths, width)

    def pack(self, padded: Tensor) -> Tensor:
        """(batch, time, features) -> (tokens, features)."""
        return tf.gather(tf.reshape(padded, (-1, padded.shape[-1])), self.positions)

    def reverse(self, packed: Tensor) -> Tensor:
        """Reverse each row within its own length."""

        @tf.custom_gradient
        def permute(values: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
            # A reversal undoes itself, so its gradient is a gather, not a slower scatter.
            return tf.gather(values, self.mirror), lambda up: tf.gather(up, self.mirror)

        return permute(packed)

    def unpack(self, packed: Tensor) -> Tensor:
        """(tokens, features) -> (batch, time, features), with zeros as padding."""
        features = packed.shape[-1]
        flat = tf.scatter_nd(
            self.positions[:, None], packed, (self.batch_size * self.width, features)
        )
        return tf.reshape(flat, (self.batch_size, self.width, features))


@tf.function(
    input_signature=[tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32)], autograph=False
)
def _plan(lengths: Tensor, width: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    longest_first = tf.argsort(lengths, direction="DESCENDING", stable=True)
    sorted_lengths = tf.gather(lengths, longest_first)
    running = tf.range(sorted_lengths[0])[:, None] < sorted_lengths  # (time, batch)
    counts = tf.reduce_sum(tf.cast(running, tf.int32), axis=1)
    step_starts = tf.cumsum(counts, exclusive=True)
    step, rank = tf.unstack(tf.cast(tf.where(running), tf.int32), 2, axis=1)  # (tokens,) each
    positions = tf.gather(longest_first, rank) * width + step
    mirror = tf.gather(step_starts, tf.gather(sorted_lengths, rank) - 1 - step) + rank
    last = tf.gather(step_starts, lengths - 1) + tf.math.invert_permutation(longest_first)
    return counts, positions, mirror, last


class Direction(NamedTuple):
    """One direction's weights, laid out as in `keras.layers.GRUCell`."""

    kernel: Tensor
    recurrent_kernel: Tensor
    bias: Tensor


def bigru(
    inputs: Tensor | Pieces, mask: Tensor, directions: Sequence[Direction], return_sequences: bool
) -> Tensor:
    """Run a forward and a backward GRU over `inputs`, and join their outputs."""
    packing = Packing(row_lengths(mask), tf.shape(mask)[1])
    if isinstance(inputs, list):  # pieces are wide, so their products are less to pack
        ahead, behind = (
            packing.pack(pieces.projected(inputs, each.kernel)) + each.bias[0]
            for each in directions
        )
    else:
        packed = packing.pack(inputs)
        ahead, behind = (tf.nn.bias_add(packed @ each.kernel, each.bias[0]) for each in directions)
    forward = _recur(ahead, directions[0], packing.counts)
    backward = _recur(packing.reverse(behind), directions[1], packing.counts)
    if return_sequences:
        return packing.unpack(tf.concat([forward, packing.reverse(backward)], axis=1))
    return tf.concat([tf.gather(states, packing.last) for states in (forward, backward)], axis=1)


def _recur(projected: Tensor, direction: Direction, counts: Tensor) -> Tensor:
    """(tokens, 3 * units) projected inputs -> (tokens, units) states."""
    units = direction.recurrent_kernel.shape[0]
    scan, scan_back = _traced_scans(units, projected.dtype)

    @tf.custom_gradient
    def recur(projected: Tensor, kernel: Tensor, bias: Tensor) -> tuple[Tensor, Callable]:
        # Unless it is cut off from the tape, TensorFlow prepares the loop's gradient as well.
        states, saved = scan(*map(tf.stop_gradient, (projected, kernel, bias)), counts)
        return states, lambda up: scan_back(tf.convert_to_tensor(up), kernel, counts, saved)

    return recur(projected, direction.recurrent_kernel, direction.bias[1])


@functools.cache
def _traced_scans(units: int, dtype: tf.DType) -> tuple[Callable, Callable]:
    """Trace both loops once for all layers of one size."""
    states, gates = tf.TensorSpec([None, units], dtype), tf.TensorSpec([None, 3 * units], dtype)
    kernel, bias = tf.TensorSpec([units, 3 * units], dtype), tf.TensorSpec([3 * units], dtype)
    counts = tf.TensorSpec([None], tf.int32)
    saved = [tf.TensorSpec([], tf.variant)] * 5
    return (
        tf.function(_scan, input_signature=[gates, kernel, bias, counts], autograph=False),
        tf.function(_scan_back, input_signature=[states, kernel, counts, saved], autograph=False),
    )


def _per_step(like: Tensor, counts: Tensor, features: int) -> tf.TensorArray:
    return tf.TensorArray(
        like.dtype, tf.size(counts), element_shape=(None, features), infer_shape=False
    )


def _scan(
    projected: Tensor, kernel: Tensor, bias: Tensor, counts: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """The states, and the flows of the arrays of values that the gradient needs."""
    units, steps = kernel.shape[0], tf.size(counts)
    inputs = _per_step(projected, counts, 3 * units).split(projected, counts)

    def advance(step: Tensor, state: Tensor, states: tf.TensorArray, saved: list) -> tuple:
        step_inputs = inputs.read(step)
        previous = state[: tf.shape(step_inputs)[0]]  # rows that have ended drop out
        input_update, input_reset, input_candidate = tf.split(step_inputs, 3, axis=1)
        recurrent = tf.nn.bias_add(previous @ kernel, bias)
        state_update, state_reset, state_candidate = tf.split(recurrent, 3, axis=1)
        update = tf.sigmoid(input_update + state_update)
        reset = tf.sigmoid(input_reset + state_reset)
        candidate = tf.tanh(input_candidate + reset * state_candidate)
        state = candidate + update * (previous - candidate)
        values = previous, update, reset, candidate, state_candidate
        saved = [array.write(step, value) for array, value in zip(saved, values, strict=True)]
        return step + 1, state, states.write(step, state), saved

    states, *saved = (_per_step(projected, counts, units) for _ in range(6))
    initial = tf.zeros((counts[0], units), projected.dtype)
    _, _, states, saved = tf.while_loop(
        lambda step, *_: step < steps, advance, (0, initial, states, saved), parallel_iterations=1
    )
    return states.concat(), [array.flow for array in saved]


def _scan_back(
    upstream: Tensor, kernel: Tensor, counts: Tensor, flows: list[Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """Gradients for `_scan`'s projected inputs, kernel and bias. `d_x` is the gradient of `x`."""
    units = kernel.shape[0]
    saved = [tf.TensorArray(upstream.dtype, flow=flow, infer_shape=False) for flow in flows]
    d_outputs = _per_step(upstream, counts, units).split(upstream, counts)
    transposed = tf.transpose(kernel)
    # Going back in time, rows join the batch with a gradient of zero.
    joining = counts - tf.concat([counts[1:], [0]], axis=0)
    paddings = joining[:, None, None] * [[0, 1], [0, 0]]

    def retreat(
        step: Tensor, d_state: Tensor, d_inputs: tf.TensorArray, d_recurrents: tf.TensorArray
    ) -> tuple:
        previous, update, reset, candidate, state_candidate = (
            tf.ensure_shape(array.read(step), (None, units)) for array in saved
        )
        d_state = tf.pad(d_state, tf.gather(paddings, step)) + d_outputs.read(step)
        d_kept = d_state * update
        d_update = tf.raw_ops.SigmoidGrad(y=update, dy=d_state * (previous - candidate))
        d_candidate = tf.raw_ops.TanhGrad(y=candidate, dy=d_state - d_kept)
        d_reset = tf.raw_ops.SigmoidGrad(y=reset, dy=d_candidate * state_candidate)
        d_input = tf.concat([d_update, d_reset, d_candidate], axis=1)
        d_recurrent = tf.concat([d_update, d_reset, d_candidate * reset], axis=1)
        d_state = tf.ensure_shape(d_kept + d_recurrent @ transposed, (None, units))
        return (
            step - 1,
            d_state,
            d_inputs.write(step, d_input),
            d_recurrents.write(step, d_recurrent),
        )

    arrays = (_per_step(upstream, counts, 3 * units) for _ in range(2))
    nothing = upstream[: counts[0] * 0]  # no rows, in a shape that may grow
    _, _, d_inputs, d_recurrents = tf.while_loop(
        lambda step, *_: step >= 0,
        retreat,
        (tf.size(counts) - 1, nothing, *arrays),
        parallel_iterations=1,
    )
    d_recurrent = d_recurrents.concat()
    previous = tf.ensure_shape(saved[0].concat(), (None, units))
    d_kernel = tf.matmul(previous, d_recurrent, transpose_a=True)
    return d_inputs.concat(), d_kernel, tf.raw_ops.BiasAddGrad(out_backprop=d_recurrent)
