"""The compiled BiGRU as one TensorFlow operation with a gradient.

It computes what `keras.layers.GRU` does, on the same weights. It keeps and sums float32 at any
precision, and in `bfloat16` rounds only the factors of its products. One trace serves every
batch size and length.
"""

import functools
import operator
from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from reader_core.cores import own_cores
from reader_core.layers.cpu import passes
from reader_core.layers.cpu.matrices import Array, padded_width
from reader_core.layers.cpu.vectors import LANES
from reader_core.layers.masking import row_lengths
from reader_core.layers.pieces import Attended, Pieces
from reader_core.types import Tensor


def bigru(
    pieces: Pieces,
    mask: Tensor,
    scales: Tensor | None,
    cells: Sequence[keras.layers.GRUCell],
    return_sequences: bool,
    bfloat16: bool,
) -> Tensor:
    """Run the forward and the backward cell over the pieces, and join their outputs."""
    units, lengths = cells[0].units, row_lengths(mask)
    batch_size, width = tf.unstack(tf.shape(mask), 2)
    kernels, *others = _padded_weights(cells)
    if scales is None:
        masks = tf.ones((2, batch_size, kernels.shape[1]), tf.bool)
    else:  # every row that keeps a feature scales it alike, so the kernel can be scaled instead
        masks, kernels = scales > 0, kernels * tf.reduce_max(scales, axis=1)[:, :, None]
    counts, arrays = [], []
    for piece in pieces:
        is_attended = isinstance(piece, Attended)
        counts.append(row_lengths(piece.values_mask) if is_attended else lengths)
        arrays += [piece.values, piece.weights] if is_attended else [piece, tf.zeros((0, 0, 0))]
    plan = [bfloat16, own_cores(), lengths, tf.stack(counts), masks]

    @tf.custom_gradient
    def run(*inputs: Tensor) -> tuple[Tensor, Callable]:
        given = [width if return_sequences else 1, *plan, *inputs]
        outputs, *saved = _calling(functools.partial(_forward, units), given, 4)

        def gradient(d_outputs: Tensor) -> list[Tensor]:
            given = [tf.convert_to_tensor(d_outputs), *saved, *plan, *inputs]
            pairs = zip(_calling(_backward, given, len(inputs)), inputs, strict=True)
            return [tf.ensure_shape(d_input, tensor.shape) for d_input, tensor in pairs]

        return outputs, gradient

    outputs = run(kernels, *others, *(tf.cast(array, tf.float32) for array in arrays))
    return tf.reshape(outputs, (batch_size, *([width] if return_sequences else []), 2 * units))


def _padded_weights(cells: Sequence[keras.layers.GRUCell]) -> list[Tensor]:
    """Both directions' kernels, recurrent kernels and biases. The added units stay zero."""
    units, spare = cells[0].units, -cells[0].units % LANES
    gates = 3 * (units + spare)

    def padded(pair: Sequence[keras.Variable], spare_rows: int) -> Tensor:
        both = tf.stack([weight.value for weight in pair])
        thirds = tf.reshape(both, (2, -1, 3, units))
        thirds = tf.pad(thirds, ((0, 0), (0, spare_rows), (0, 0), (0, spare)))
        both = tf.reshape(thirds, (2, -1, gates))
        return tf.pad(both, ((0, 0), (0, 0), (0, padded_width(gates) - gates)))

    pairs = zip(*(cell.weights for cell in cells), strict=True)
    return [tf.cast(weight, tf.float32) for weight in map(padded, pairs, (0, spare, 0))]


def _calling(function: Callable, inputs: list[Tensor], outputs: int) -> list[Tensor]:
    return tf.numpy_function(function, inputs, [tf.float32] * outputs, stateful=False)


def _forward(units: int, width: Array, *arrays: Array) -> tuple[Array, ...]:
    return passes.forward(_problem(*arrays), int(width), units)


def _backward(d_outputs: Array, *arrays: Array) -> list[Array]:
    return passes.backward(_problem(*arrays[3:]), arrays[:3], d_outputs)


def _problem(
    bfloat16: Array, cores: Array, lengths: Array, counts: Array, *arrays: Array
) -> passes.Problem:
    """Checks the shapes, since the compiled loops check no bounds."""
    pieces = list(map(passes.Piece, arrays[4::2], counts, arrays[5::2]))
    problem = passes.Problem(bool(bfloat16), int(cores), pieces, lengths, *arrays[:4])
    fits = problem.features[-1].stop == problem.kernels.shape[1]
    for values, value_counts, weights in pieces:
        needs: list[tuple[Array, tuple]] = [(values, (value_counts.max(),))]
        needs += [(weights, (lengths.max(), value_counts.max()))] if weights.size else []
        for array, sizes in needs:
            fits &= len(array) == len(lengths) and all(map(operator.le, sizes, array.shape[1:]))
    if not fits:
        raise ValueError("a BiGRU's inputs do not fit its mask, or the width that it was built for")
    return problem
