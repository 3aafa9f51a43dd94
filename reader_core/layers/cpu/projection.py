"""The product of a GRU's inputs and its kernel, and the gradient.

A row's dropout mask is the same at every step, so the dropped features are left out of the
product altogether.
"""

from typing import NamedTuple

import numpy as np

from reader_core.layers.cpu.matrices import Array, empty, padded_width, transpose
from reader_core.layers.cpu.product import Result, Right, multiply, multiply_transposed, right
from reader_core.layers.cpu.recurrence import Rows
from reader_core.layers.cpu.vectors import compiled, inner


class Piece(NamedTuple):
    """The features `values`, or `weights @ values` if `weights` is not empty."""

    values: Array  # (batch, n, features)
    lengths: Array  # (batch,): how many of the n are real
    weights: Array  # (batch, time, n)


class Input(NamedTuple):
    """A piece, as one direction reads it."""

    piece: Piece
    masks: Array  # (batch, features): what dropout keeps
    kernel: Array  # (features, gates)
    bfloat16: bool


@compiled
def project(rows: Rows, given: Input, products: Array, adding: bool) -> None:
    """Sets `products` (tokens, gates), or adds to them."""
    piece = given.piece
    for rank, row in enumerate(rows.numbers):
        times, soon = np.arange(rows.lengths[row]), _next_values(rows, rank, piece)
        result = products, rows.firsts[row] + times
        if piece.weights.size:  # the values are far fewer, so they are projected first
            each = np.arange(piece.lengths[row])
            projected = right(_projected(given, row, soon), each, given.bfloat16)
            multiply((piece.weights[row], times, each), projected, result, adding, soon[:0])
        else:
            _project_row(given, row, result, adding, soon)


@compiled
def project_back(
    rows: Rows,
    given: Input,
    transposed: Right,
    d_products: Array,
    d_piece: Piece,
    d_kernel: Array,
    adding: bool,
) -> None:
    """Sets or adds to the values' gradient, and adds to the weights' and the kernel's."""
    piece = given.piece
    d_rows = [d_products[rows.firsts[row] :][: rows.lengths[row]] for row in rows.numbers]
    if piece.weights.size:
        for rank, row in enumerate(rows.numbers):
            d_rows[rank] = _attend_back(given, row, d_rows[rank], d_piece.weights[row])

    # Two loops, since the cache holds the matrices of only one.
    for rank, row in enumerate(rows.numbers):
        kept, each = np.flatnonzero(given.masks[row]), np.arange(piece.lengths[row])
        d_row, soon = right(d_rows[rank], each, given.bfloat16), _next_values(rows, rank, piece)
        multiply_transposed((piece.values[row], each, kept), d_row, (d_kernel, kept), True, soon)

    found = empty(piece.values.shape[1], transposed.matrix.shape[1])
    each_gate = np.arange(d_products.shape[1])
    for rank, row in enumerate(rows.numbers):
        each, d_values = np.arange(piece.lengths[row]), d_piece.values[row]
        multiply((d_rows[rank], each, each_gate), transposed, (found, each), False, d_values)
        mask = given.masks[row].astype(np.float32)
        for time in range(len(d_values)):
            for j in range(len(mask)):
                own = mask[j] * found[time, j] if time < len(each) else np.float32(0)
                d_values[time, j] = d_values[time, j] + own if adding else own


@inner
def _next_values(rows: Rows, rank: int, piece: Piece) -> Array:
    row = rows.numbers[min(rank + 1, len(rows.numbers) - 1)]
    return piece.values[row, : piece.lengths[row]]


@inner
def _project_row(given: Input, row: int, result: Result, adding: bool, soon: Array) -> None:
    kept, each = np.flatnonzero(given.masks[row]), np.arange(given.piece.lengths[row])
    kernel = right(given.kernel, kept, given.bfloat16)
    multiply((given.piece.values[row], each, kept), kernel, result, adding, soon)


@inner
def _projected(given: Input, row: int, soon: Array) -> Array:
    projected = empty(given.piece.lengths[row], given.kernel.shape[1])
    _project_row(given, row, (projected, np.arange(len(projected))), False, soon)
    return projected


@inner
def _attend_back(given: Input, row: int, d_products: Array, d_weights: Array) -> Array:
    """For one row's `weights @ projected`: adds to `d_weights`, and returns the other gradient."""
    projected, nothing = _projected(given, row, d_products), d_products[:0]
    (length, gates), count = d_products.shape, len(projected)
    times, each, each_gate = np.arange(length), np.arange(count), np.arange(gates)
    found, d_projected = empty(length, padded_width(count)), empty(count, gates)
    turned = right(transpose(projected), each_gate, False)  # too narrow to gain from bfloat16
    multiply((d_products, times, each_gate), turned, (found, times), False, nothing)
    for time in range(length):
        for n in range(count):
            d_weights[time, n] += found[time, n]
    weights = given.piece.weights[row], times, each
    multiply_transposed(
        weights, right(d_products, times, False), (d_projected, each), False, nothing
    )
    return d_projected
