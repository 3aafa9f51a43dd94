"""The BiGRU tuned for TensorFlow on a CPU.

It computes what `keras.layers.GRU` does, on the same weights, with less work:

- Real tokens are packed, so padding costs nothing.
- All inputs are projected in one product, and each weight's gradient is one product too.
- Each direction is a small loop of its own, so the two run on different cores.
- The gates are float32 at any precision: on a CPU, 16 bits speed up large products alone.

It needs no XLA, so one trace serves every batch size and length.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from reader_core.layers import pieces
from reader_core.layers.masking import row_lengths
from reader_core.layers.packing import packing_of
from reader_core.layers.pieces import Pieces
from reader_core.types import Tensor

_BFLOAT16_ROWS = 256  # oneDNN compiles a product for each shape, so shapes had better recur
_BFLOAT16_UNITS = 256  # below this, a step's product saves less in bfloat16 than its casts cost


class Direction(NamedTuple):
    """One direction's weights, laid out as in `keras.layers.GRUCell`."""

    kernel: Tensor
    recurrent_kernel: Tensor
    bias: Tensor


def bigru(
    inputs: Tensor | Pieces, mask: Tensor, directions: Sequence[Direction], return_sequences: bool
) -> Tensor:
    """Run a forward and a backward GRU over `inputs`, and join their outputs."""
    lengths = row_lengths(mask)
    multiple = _BFLOAT16_ROWS if directions[0].kernel.dtype == tf.bfloat16 else 1
    packing = packing_of(lengths, tf.shape(mask)[1], multiple)
    if isinstance(inputs, list):  # pieces are wide, so their products are less to pack
        ahead, behind = (packing.pack(pieces.projected(inputs, each.kernel)) for each in directions)
    else:
        packed = packing.pack(inputs)
        ahead, behind = (packed @ each.kernel for each in directions)
    steps = tf.range(tf.size(packing.counts))
    forward = _recur(ahead, directions[0], packing.counts, steps)
    backward = _recur(behind, directions[1], packing.counts, steps[::-1])
    if return_sequences:
        return packing.unpack(tf.concat([forward, backward], axis=1))
    last, first = tf.gather(packing.places, lengths - 1, batch_dims=1), packing.places[:, 0]
    return tf.concat([tf.gather(forward, last), tf.gather(backward, first)], axis=1)


def _recur(projected: Tensor, direction: Direction, counts: Tensor, steps: Tensor) -> Tensor:
    """Packed (rows, 3 * units) products -> (rows, units) states, with `steps` taken in order."""
    units = direction.recurrent_kernel.shape[0]
    scan, scan_back = _traced_scans(units, projected.dtype)

    @tf.custom_gradient
    def recur(projected: Tensor, kernel: Tensor, bias: Tensor) -> tuple[Tensor, Callable]:
        # Unless it is cut off from the tape, TensorFlow prepares the loop's gradient as well.
        states, saved = scan(*map(tf.stop_gradient, (projected, kernel, bias)), counts, steps)
        return states, lambda up: scan_back(
            tf.convert_to_tensor(up), kernel, counts, steps[::-1], saved
        )

    return recur(projected, direction.recurrent_kernel, direction.bias)


@functools.cache
def _traced_scans(units: int, dtype: tf.DType) -> tuple[Callable, Callable]:
    """Trace both loops once for all layers of one size."""
    states, gates = tf.TensorSpec([None, units], dtype), tf.TensorSpec([None, 3 * units], dtype)
    kernel, bias = tf.TensorSpec([units, 3 * units], dtype), tf.TensorSpec([2, 3 * units], dtype)
    plan = [tf.TensorSpec([None], tf.int32)] * 2
    saved = [tf.TensorSpec([], tf.variant)] * 5
    return (
        tf.function(_scan, input_signature=[gates, kernel, bias, *plan], autograph=False),
        tf.function(_scan_back, input_signature=[states, kernel, *plan, saved], autograph=False),
    )


def _per_step(packed: Tensor, counts: Tensor, features: int, dtype: tf.DType) -> tf.TensorArray:
    """Room for each step's rows, and then zeros for the spare rows of `packed`."""
    steps, spare = tf.size(counts), tf.shape(packed)[0] - tf.reduce_sum(counts)
    array = tf.TensorArray(dtype, steps + 1, element_shape=(None, features), infer_shape=False)
    return array.write(steps, tf.zeros((spare, features), dtype))


def _turns(packed: Tensor, counts: Tensor, steps: Tensor) -> Callable:
    """Gives a loop's turn its step, that step's rows of `packed`, and the state of those rows.

    Rows that have ended leave the state, and rows that begin join it as zeros.
    """
    firsts, sizes = (tf.gather(each, steps) for each in (tf.cumsum(counts, exclusive=True), counts))
    joining = tf.maximum(sizes - tf.pad(sizes[:-1], [[1, 0]]), 0)
    paddings = joining[:, None, None] * [[0, 1], [0, 0]]
    plan = tf.stack([steps, firsts, sizes], axis=1)

    def take(turn: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        step, first, size = tf.unstack(tf.gather(plan, turn), 3)
        rows = tf.cast(tf.slice(packed, (first, 0), (size, packed.shape[1])), tf.float32)
        fitted = tf.pad(state[:size], tf.gather(paddings, turn))
        return step, rows, tf.ensure_shape(fitted, state.shape)

    return take


def _multiplier(kernel: Tensor) -> Callable[[Tensor], Tensor]:
    """Multiplies float32 rows by `kernel`, in its own dtype if it is large enough to gain by it."""
    if kernel.dtype != tf.bfloat16 or min(kernel.shape) < _BFLOAT16_UNITS:
        kernel = tf.cast(kernel, tf.float32)
    return lambda rows: tf.cast(tf.cast(rows, kernel.dtype) @ kernel, tf.float32)


def _thirds(gates: Tensor) -> list[Tensor]:
    units = gates.shape[1] // 3
    return [tf.slice(gates, (0, at * units), (-1, units)) for at in range(3)]  # quicker than split


def _scan(
    projected: Tensor, kernel: Tensor, bias: Tensor, counts: Tensor, steps: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """The states, and the flows of the arrays of values that the gradient needs."""
    units, dtype, take = kernel.shape[0], projected.dtype, _turns(projected, counts, steps)
    times_kernel, bias = _multiplier(kernel), tf.cast(bias, tf.float32)
    # The two biases add up, but for the part that the reset gate scales.
    early_bias = bias[0] + tf.pad(bias[1, : 2 * units], [[0, units]])
    late_bias = bias[1, 2 * units :]

    def advance(turn: Tensor, state: Tensor, states: tf.TensorArray, saved: list) -> tuple:
        step, inputs, previous = take(turn, state)
        input_update, input_reset, input_candidate = _thirds(tf.nn.bias_add(inputs, early_bias))
        state_update, state_reset, state_candidate = _thirds(times_kernel(previous))
        state_candidate = tf.nn.bias_add(state_candidate, late_bias)
        update = tf.sigmoid(input_update + state_update)
        reset = tf.sigmoid(input_reset + state_reset)
        candidate = tf.tanh(input_candidate + reset * state_candidate)
        state = candidate + update * (previous - candidate)
        values = previous, update, reset, candidate, state_candidate
        saved = [array.write(step, value) for array, value in zip(saved, values, strict=True)]
        return turn + 1, state, states.write(step, tf.cast(state, dtype)), saved

    states = _per_step(projected, counts, units, dtype)
    saved = [_per_step(projected, counts, units, tf.float32) for _ in range(5)]
    nothing, turns = tf.zeros((counts[0] * 0, units)), tf.size(steps)  # in a shape that may grow
    _, _, states, saved = tf.while_loop(
        lambda turn, *_: turn < turns, advance, (0, nothing, states, saved), parallel_iterations=1
    )
    return states.concat(), [array.flow for array in saved]


def _scan_back(
    upstream: Tensor, kernel: Tensor, counts: Tensor, steps: Tensor, flows: list[Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """Gradients for `_scan`'s projected inputs, kernel and bias. `d_x` is the gradient of `x`."""
    units, dtype, take = kernel.shape[0], upstream.dtype, _turns(upstream, counts, steps)
    saved = [tf.TensorArray(tf.float32, flow=flow, infer_shape=False) for flow in flows]
    times_transposed = _multiplier(tf.transpose(kernel))

    def retreat(
        turn: Tensor, d_state: Tensor, d_inputs: tf.TensorArray, d_recurrents: tf.TensorArray
    ) -> tuple:
        step, d_output, d_state = take(turn, d_state)
        previous, update, reset, candidate, state_candidate = (
            tf.ensure_shape(array.read(step), (None, units)) for array in saved
        )
        d_state += d_output
        d_kept = d_state * update
        d_update = tf.raw_ops.SigmoidGrad(y=update, dy=d_state * (previous - candidate))
        d_candidate = tf.raw_ops.TanhGrad(y=candidate, dy=d_state - d_kept)
        d_reset = tf.raw_ops.SigmoidGrad(y=reset, dy=d_candidate * state_candidate)
        d_input = tf.concat([d_update, d_reset, d_candidate], axis=1)
        d_recurrent = tf.concat([d_update, d_reset, d_candidate * reset], axis=1)
        return (
            turn + 1,
            tf.ensure_shape(d_kept + times_transposed(d_recurrent), (None, units)),
            d_inputs.write(step, tf.cast(d_input, dtype)),
            d_recurrents.write(step, tf.cast(d_recurrent, dtype)),
        )

    arrays = (_per_step(upstream, counts, 3 * units, dtype) for _ in range(2))
    nothing, turns = tf.zeros((counts[0] * 0, units)), tf.size(steps)
    _, _, d_inputs, d_recurrents = tf.while_loop(
        lambda turn, *_: turn < turns, retreat, (0, nothing, *arrays), parallel_iterations=1
    )
    d_input, d_recurrent = d_inputs.concat(), d_recurrents.concat()
    previous = tf.cast(tf.ensure_shape(saved[0].concat(), (None, units)), dtype)
    d_kernel = tf.matmul(previous, d_recurrent, transpose_a=True)
    ones = tf.ones((1, tf.shape(upstream)[0]), dtype)  # a product sums faster than `reduce_sum`
    return d_input, d_kernel, tf.concat([ones @ d_input, ones @ d_recurrent], axis=0)
