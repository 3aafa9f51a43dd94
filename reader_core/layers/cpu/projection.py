"""The product of a GRU's inputs and its kernel, and the gradient.

A row's dropout mask is the same at every step, so a long row's dropped features are left out of
its product altogether. Short rows, such as questions and words, share one product instead.
"""

from typing import NamedTuple

import numpy as np

from reader_core.layers.cpu.matrices import Array, empty
from reader_core.layers.cpu.product import Left, Right, multiply, multiply_transposed, right
from reader_core.layers.cpu.recurrence import Rows
from reader_core.layers.cpu.vectors import compiled, inner

_SHORT, _TOKENS_TOGETHER = 40, 320


class Input(NamedTuple):
    """Some features, as one direction reads them."""

    values: Array  # (batch, n, features)
    masks: Array  # (batch, features): what dropout keeps
    kernel: Array  # (features, gates)
    bfloat16: bool


@compiled
def project(rows: Rows, given: Input, products: Array, adding: bool) -> None:
    """Sets the rows' part of `products` (packed tokens, gates), or adds to it."""
    size = _group_size(given)
    for rank in range(0, len(rows.numbers), size):
        left, places = _group(rows, rank, size, given)
        kernel, soon = (
            right(given.kernel, left[2], given.bfloat16),
            _values(rows, rank + size, given),
        )
        multiply(left, kernel, (products, places), adding, soon)


@compiled
def kernel_gradient(rows: Rows, given: Input, d_products: Array, d_kernel: Array) -> None:
    """Adds the rows' share to `d_kernel`."""
    size = _group_size(given)
    for rank in range(0, len(rows.numbers), size):
        left, places = _group(rows, rank, size, given)
        d_rows, soon = right(d_products, places, given.bfloat16), _values(rows, rank + size, given)
        multiply_transposed(left, d_rows, (d_kernel, left[2]), True, soon)


@compiled
def values_gradient(
    rows: Rows, given: Input, transposed: Right, d_products: Array, d_values: Array, adding: bool
) -> None:
    """Sets the rows' part of `d_values`, or adds to it. `transposed` is the kernel's."""
    size, (_, width, features) = _group_size(given), d_values.shape
    d_unmasked = empty(size * width, transposed.matrix.shape[1])
    each_token, each_gate = np.arange(len(d_unmasked)), np.arange(d_products.shape[1])
    for rank in range(0, len(rows.numbers), size):
        left, at = (d_products, _places(rows, rank, size), each_gate), 0
        multiply(left, transposed, (d_unmasked, each_token), False, d_values[rows.numbers[rank]])
        for row in rows.numbers[rank : rank + size]:
            for time in range(rows.lengths[row]):
                for j in range(features):
                    d_value = d_unmasked[at, j] if given.masks[row, j] else np.float32(0)
                    d_values[row, time, j] = d_values[row, time, j] + d_value if adding else d_value
                at += 1
            for time in range(rows.lengths[row], 0 if adding else width):
                for j in range(features):
                    d_values[row, time, j] = 0


@inner
def _group_size(given: Input) -> int:
    width = given.values.shape[1]
    return _TOKENS_TOGETHER // width if width < _SHORT else 1


@inner
def _places(rows: Rows, rank: int, size: int) -> Array:
    """Where the tokens of a group of rows lie among the packed."""
    group = rows.numbers[rank : rank + size]
    places, at = np.empty(len(group) * rows.lengths.max(), np.int64), 0
    for row in group:
        for time in range(rows.lengths[row]):
            places[at], at = rows.firsts[row] + time, at + 1
    return places[:at]


@inner
def _group(rows: Rows, rank: int, size: int, given: Input) -> tuple[Left, Array]:
    """What dropout keeps of a group of rows, and their tokens' places."""
    places, features = _places(rows, rank, size), given.values.shape[2]
    if size == 1:
        kept = np.flatnonzero(given.masks[rows.numbers[rank]])
        return (_values(rows, rank, given), np.arange(len(places)), kept), places
    dropped, at = empty(len(places), features), 0
    for row in rows.numbers[rank : rank + size]:
        for time in range(rows.lengths[row]):
            for j in range(features):
                dropped[at, j] = given.values[row, time, j] if given.masks[row, j] else 0
            at += 1
    return (dropped, np.arange(len(places)), np.arange(features)), places


@inner
def _values(rows: Rows, rank: int, given: Input) -> Array:
    row = rows.numbers[min(rank, len(rows.numbers) - 1)]
    return given.values[row, : rows.lengths[row]]
