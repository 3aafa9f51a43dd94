"""A BiGRU's forward and backward passes on NumPy arrays, shared between the cores."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from reader_core.cores import side_by_side
from reader_core.layers.cpu import attending, matrices, projection, recurrence
from reader_core.layers.cpu.matrices import Array
from reader_core.layers.cpu.product import Right, right
from reader_core.layers.cpu.projection import Input
from reader_core.layers.cpu.recurrence import Rows, Saved

_MOST_ROWS = 64  # in one scan, whose states then stay in a core's cache


class Piece(NamedTuple):
    """The features `values`, or `weights @ values` if `weights` is not empty."""

    values: Array  # (batch, n, features)
    lengths: Array  # (batch,): how many of the n are real
    weights: Array  # (batch, time, n)

    def projected(self, rows: Rows, given: Input) -> tuple[Rows, Array]:
        """Attended values are far fewer than the tokens, so they are projected first."""
        lengths = np.zeros_like(self.lengths)
        lengths[rows.numbers] = self.lengths[rows.numbers]
        value_rows, products = (
            _rows(rows.numbers, lengths),
            _empty(lengths.sum(), given.kernel.shape[1]),
        )
        projection.project(value_rows, given, products, False)
        return value_rows, products


class Problem(NamedTuple):
    """All that both passes need. The last four have the forward and the backward direction's."""

    bfloat16: bool  # whether a product's factors may be rounded to it
    cores: int
    pieces: Sequence[Piece]
    lengths: Array  # (batch,)
    masks: Array  # (2, batch, features): what dropout keeps
    kernels: Array  # (2, features, gates)
    recurrent_kernels: Array  # (2, units, gates)
    biases: Array  # (2, 2, gates)

    @property
    def features(self) -> list[slice]:
        """Each piece's."""
        edges = [0, *itertools.accumulate(piece.values.shape[2] for piece in self.pieces)]
        return list(itertools.starmap(slice, itertools.pairwise(edges)))

    def inputs(self, direction: int) -> list[Input]:
        masks, kernel = self.masks[direction], self.kernels[direction]
        owners = zip(self.pieces, self.features, strict=True)
        return [
            Input(piece.values, masks[:, columns].copy(), kernel[columns], self.bfloat16)
            for piece, columns in owners
        ]

    def factor(self, matrix: Array) -> Right:
        return right(matrix, np.arange(len(matrix)), self.bfloat16)


def forward(problem: Problem, width: int, real_units: int) -> tuple[Array, ...]:
    """The outputs (batch, width, 2, real_units), and then what `backward` takes as `saved`."""
    lengths, (_, units, gates) = problem.lengths, problem.recurrent_kernels.shape
    saved = [_empty(2, lengths.sum(), size) for size in (gates, units, units)]
    outputs = _zeros(len(lengths), width, 2, real_units)
    inputs = [problem.inputs(0), problem.inputs(1)]
    kernels = [problem.factor(kernel[:real_units]) for kernel in problem.recurrent_kernels]

    def run(direction: int, rows: Rows) -> None:
        one_way = Saved(*(array[direction] for array in saved))
        for number, (piece, given) in enumerate(
            zip(problem.pieces, inputs[direction], strict=True)
        ):
            if piece.weights.size:
                value_rows, projected = piece.projected(rows, given)
                attending.attend(
                    rows, value_rows, piece.weights, projected, one_way.gates, number > 0
                )
            else:
                projection.project(rows, given, one_way.gates, number > 0)
        kernel, bias = kernels[direction], problem.biases[direction]
        recurrence.scan(rows, bool(direction), kernel, bias, one_way, outputs)

    _for_each_scan(run, problem)
    return outputs, *saved


def backward(problem: Problem, saved: Sequence[Array], d_outputs: Array) -> list[Array]:
    """The gradients of the three weights, and then of each piece's values and weights."""
    d_products = _empty(*saved[0].shape)
    d_products[:, :, 3 * problem.recurrent_kernels.shape[1] :] = 0  # the gates' padding
    transposed = [
        problem.factor(matrices.transpose(kernel)) for kernel in problem.recurrent_kernels
    ]

    def run(direction: int, rows: Rows) -> tuple[Array, Array]:
        one_way = Saved(*(array[direction] for array in saved))
        return recurrence.scan_back(
            rows, bool(direction), transposed[direction], one_way, d_outputs, d_products[direction]
        )

    d_recurrent_kernels, d_biases = (
        np.reshape(per_scan, (2, -1, *per_scan[0].shape)).sum(axis=1)
        for per_scan in zip(*_for_each_scan(run, problem), strict=True)
    )
    d_kernels, *of_pieces = _to_the_inputs(problem, d_products)
    return [d_kernels, d_recurrent_kernels, d_biases, *of_pieces]


def _to_the_inputs(problem: Problem, d_products: Array) -> list[Array]:
    d_pieces = [
        Piece(_empty(*piece.values.shape), piece.lengths, _zeros(*piece.weights.shape))
        for piece in problem.pieces
    ]
    inputs = [problem.inputs(0), problem.inputs(1)]

    def turned(direction: int) -> list[Right]:
        return [problem.factor(matrices.transpose(given.kernel)) for given in inputs[direction]]

    transposed = list(side_by_side(turned, (0, 1), problem.cores))

    def run(rows: Rows) -> Array:
        d_kernels = _zeros(*problem.kernels.shape)
        # Both directions are on one core, since both add to a row's gradient.
        for direction, (number, piece) in itertools.product((0, 1), enumerate(problem.pieces)):
            given, d_piece = inputs[direction][number], d_pieces[number]
            value_rows, d_projected = rows, d_products[direction]
            if piece.weights.size:
                value_rows, d_projected = piece.projected(rows, given)
                attending.attend_back(
                    rows,
                    value_rows,
                    piece.weights,
                    d_products[direction],
                    d_projected,
                    d_piece.weights,
                )
            projection.kernel_gradient(
                value_rows, given, d_projected, d_kernels[direction, problem.features[number]]
            )
            kernel = transposed[direction][number]
            projection.values_gradient(
                value_rows, given, kernel, d_projected, d_piece.values, direction > 0
            )
        return d_kernels

    per_share = side_by_side(run, _shares(problem.lengths, problem.cores), problem.cores)
    d_kernels = functools.reduce(np.ndarray.__iadd__, per_share)
    return [
        d_kernels,
        *(array for d_piece in d_pieces for array in (d_piece.values, d_piece.weights)),
    ]


def _for_each_scan(run: Callable[[int, Rows], Any], problem: Problem) -> list[Any]:
    """Runs the forward direction's shares of the rows, and then the backward one's."""
    count = math.ceil(max(problem.cores / 2, len(problem.lengths) / _MOST_ROWS))
    shares = _shares(problem.lengths, count)
    tasks = list(itertools.product((0, 1), shares))
    return list(side_by_side(lambda task: run(*task), tasks, problem.cores))


def _shares(lengths: Array, count: int) -> list[Rows]:
    whole = _rows(np.argsort(-lengths, kind="stable"), lengths)
    firsts = range(min(count, len(lengths)))
    return [whole._replace(numbers=whole.numbers[first::count].copy()) for first in firsts]


def _rows(numbers: Array, lengths: Array) -> Rows:
    return Rows(numbers, np.cumsum(lengths) - lengths, lengths)


def _empty(*shape: int) -> Array:
    """Aligned, which also lets TensorFlow take it without a copy."""
    return matrices.empty(1, int(math.prod(shape))).reshape(shape)


def _zeros(*shape: int) -> Array:
    return matrices.zeros(1, int(math.prod(shape))).reshape(shape)
