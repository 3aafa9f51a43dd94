"""Each token's weighted sum of its row's projected values, and the gradient.

`rows` and `value_rows` are the same rows of a batch, with the tokens' and the values' places.
"""

import numpy as np

from reader_core.layers.cpu.matrices import Array, empty, padded_width, transpose
from reader_core.layers.cpu.product import multiply, multiply_transposed, right
from reader_core.layers.cpu.recurrence import Rows
from reader_core.layers.cpu.vectors import compiled, inner


@compiled
def attend(
    rows: Rows, value_rows: Rows, weights: Array, projected: Array, products: Array, adding: bool
) -> None:
    """Sets the rows' part of `products`, or adds to it. `weights` is (batch, time, values)."""
    for row in rows.numbers:
        (times, places), (each_value, value_places) = _tokens(rows, row), _tokens(value_rows, row)
        row_values = right(projected, value_places, False)
        multiply(
            (weights[row], times, each_value), row_values, (products, places), adding, products[:0]
        )


@compiled
def attend_back(
    rows: Rows,
    value_rows: Rows,
    weights: Array,
    d_products: Array,
    projected: Array,
    d_weights: Array,
) -> None:
    """Adds to `d_weights`, and turns the rows' part of `projected` into its gradient."""
    each_gate, nothing = np.arange(d_products.shape[1]), d_products[:0]
    for row in rows.numbers:
        (times, places), (each_value, value_places) = _tokens(rows, row), _tokens(value_rows, row)
        turned = right(transpose(projected[value_places[0] :][: len(each_value)]), each_gate, False)
        d_row_weights = empty(len(times), padded_width(len(each_value)))
        multiply((d_products, places, each_gate), turned, (d_row_weights, times), False, nothing)
        for time in range(len(times)):
            for n in range(len(each_value)):
                d_weights[row, time, n] += d_row_weights[time, n]
        d_row, result = right(d_products, places, False), (projected, value_places)
        multiply_transposed((weights[row], times, each_value), d_row, result, False, nothing)


@inner
def _tokens(rows: Rows, row: int) -> tuple[Array, Array]:
    """Their places in the row, and among the packed."""
    first, length = rows.firsts[row], rows.lengths[row]
    return np.arange(length), np.arange(first, first + length)
