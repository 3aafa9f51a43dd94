"""A BiGRU's forward and backward passes on NumPy arrays, shared between the cores."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from reader_core.cores import side_by_side, usable_cores
from reader_core.layers.cpu import matrices, projection, recurrence
from reader_core.layers.cpu.matrices import Array
from reader_core.layers.cpu.product import Right, right
from reader_core.layers.cpu.projection import Input, Piece
from reader_core.layers.cpu.recurrence import Rows, Saved

_MOST_ROWS = 64  # in one scan, whose states then stay in a core's cache


class Problem(NamedTuple):
    """All that both passes need. The last four have the forward and the backward direction's."""

    bfloat16: bool  # whether a product's factors may be rounded to it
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
            Input(each, masks[:, own].copy(), kernel[own], self.bfloat16) for each, own in owners
        ]

    def factor(self, matrix: Array) -> Right:
        return right(matrix, np.arange(len(matrix)), self.bfloat16)


def forward(problem: Problem, width: int, real_units: int) -> tuple[Array, ...]:
    """The outputs (batch, width, 2, real_units), and then what `backward` takes as `saved`."""
    lengths, (_, units, gates) = problem.lengths, problem.recurrent_kernels.shape
    saved = [_empty(2, lengths.sum(), size) for size in (gates, units, units)]
    outputs = _zeros(len(lengths), width, 2, real_units)
    inputs = [problem.inputs(0), problem.inputs(1)]
    kernels = list(map(problem.factor, problem.recurrent_kernels))

    def run(direction: int, rows: Rows) -> None:
        own = Saved(*(each[direction] for each in saved))
        for number, given in enumerate(inputs[direction]):
            projection.project(rows, given, own.gates, number > 0)
        kernel, bias = kernels[direction], problem.biases[direction]
        recurrence.scan(rows, bool(direction), kernel, bias, own, outputs)

    _for_each_scan(run, lengths)
    return outputs, *saved


def backward(problem: Problem, saved: Sequence[Array], d_outputs: Array) -> list[Array]:
    """The gradients of the three weights, and then of each piece's values and weights."""
    d_products = _empty(*saved[0].shape)
    d_products[:, :, 3 * problem.recurrent_kernels.shape[1] :] = 0  # the gates' padding
    transposed = [problem.factor(matrices.transpose(each)) for each in problem.recurrent_kernels]

    def run(direction: int, rows: Rows) -> tuple[Array, Array]:
        own = Saved(*(each[direction] for each in saved))
        return recurrence.scan_back(
            rows, bool(direction), transposed[direction], own, d_outputs, d_products[direction]
        )

    d_recurrent_kernels, d_biases = (
        np.reshape(each, (2, -1, *each[0].shape)).sum(axis=1)
        for each in zip(*_for_each_scan(run, problem.lengths), strict=True)
    )
    d_kernels, *of_pieces = _to_the_inputs(problem, d_products)
    return [d_kernels, d_recurrent_kernels, d_biases, *of_pieces]


def _to_the_inputs(problem: Problem, d_products: Array) -> list[Array]:
    d_pieces = [
        Piece(_empty(*each.values.shape), each.lengths, _zeros(*each.weights.shape))
        for each in problem.pieces
    ]
    inputs = [
        [(each, problem.factor(matrices.transpose(each.kernel))) for each in of_direction]
        for of_direction in map(problem.inputs, (0, 1))
    ]

    def run(rows: Rows) -> Array:
        d_kernels = _zeros(*problem.kernels.shape)
        for direction in (0, 1):  # on one core, since both add to a row's gradient
            for of_piece, d_piece, own in zip(
                inputs[direction], d_pieces, problem.features, strict=True
            ):
                gradients = d_products[direction], d_piece, d_kernels[direction, own]
                projection.project_back(rows, *of_piece, *gradients, direction > 0)
        return d_kernels

    found = side_by_side(run, _shares(problem.lengths, usable_cores()), usable_cores())
    d_kernels = functools.reduce(np.ndarray.__iadd__, found)
    return [d_kernels, *(array for each in d_pieces for array in (each.values, each.weights))]


def _for_each_scan(run: Callable[[int, Rows], Any], lengths: Array) -> list[Any]:
    """Runs the forward direction's shares of the rows, and then the backward one's."""
    shares = _shares(lengths, math.ceil(max(usable_cores() / 2, len(lengths) / _MOST_ROWS)))
    tasks = list(itertools.product((0, 1), shares))
    return list(side_by_side(lambda task: run(*task), tasks, usable_cores()))


def _shares(lengths: Array, count: int) -> list[Rows]:
    order, firsts = np.argsort(-lengths, kind="stable"), np.cumsum(lengths) - lengths
    return [
        Rows(order[first::count].copy(), firsts, lengths) for first in range(min(count, len(order)))
    ]


def _empty(*shape: int) -> Array:
    """Aligned, which also lets TensorFlow take it without a copy."""
    return matrices.empty(1, int(math.prod(shape))).reshape(shape)


def _zeros(*shape: int) -> Array:
    return matrices.zeros(1, int(math.prod(shape))).reshape(shape)
