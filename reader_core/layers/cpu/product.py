"""A matrix product over chosen rows and columns, which reads them where they lie.

BLAS would need each example's kept features and their weights copied out first, and at these sizes
the copies cost more than leaving out the dropped features saves.
"""

from typing import NamedTuple

import numpy as np

from reader_core.layers.cpu.matrices import Array, paired_columns, paired_rows
from reader_core.layers.cpu.tiles import TILE_ROWS, TILE_VECTORS, tile
from reader_core.layers.cpu.vectors import LANES, LINE, MULTIPLIES_PAIRS, inner, prefetch

_BLOCK_ROWS, _BLOCK_DEPTH = 80, 96  # a block of each factor stays in the nearest caches
_LINES_PER_TILE = 14  # about as many as a core can have on their way from memory

Left = tuple[Array, Array, Array]  # a matrix, with its chosen rows, and its chosen columns in order
Result = tuple[Array, Array]  # a matrix as wide as the right factor, with its chosen rows


class Right(NamedTuple):
    matrix: Array  # as wide as a whole number of vectors
    rows: Array
    paired: bool  # in bfloat16, and so the left factor will be


@inner
def right(matrix: Array, rows: Array, bfloat16: bool) -> Right:
    """`matrix[rows]` as a right factor, rounded if that is allowed and makes this CPU faster."""
    if bfloat16 and MULTIPLIES_PAIRS:
        paired = paired_rows(matrix, rows)
        return Right(paired, np.arange(len(paired)), True)
    return Right(matrix, rows, False)


@inner
def multiply(left: Left, b: Right, result: Result, adding: bool, soon: Array) -> None:
    """Sets `result` to `left @ b`, or adds to it. `soon` is brought into the cache meanwhile."""
    a, rows, columns = left
    if b.paired:
        a, rows, columns = paired_columns(a, rows, columns), np.arange(len(rows)), b.rows
    _multiply((a, rows * a.shape[1], columns), b, result, adding, soon)


@inner
def multiply_transposed(left: Left, b: Right, result: Result, adding: bool, soon: Array) -> None:
    """The same for `left.T @ b`."""
    a, rows, columns = left
    if b.paired:
        a, rows = paired_rows(a, rows), b.rows
    _multiply((a, columns, rows * a.shape[1]), b, result, adding, soon)


@inner
def _multiply(left: Left, b: Right, result: Result, adding: bool, soon: Array) -> None:
    """The left factor's element (i, k) is at `a.flat[a_rows[i] + a_columns[k]]`."""
    (a, a_rows, a_columns), (c, c_rows) = left, result
    height, depth, width = len(a_rows), len(a_columns), c.shape[1]
    arrays = a, a_rows, a_columns, b.matrix, b.rows * width, c, c_rows * width
    blocks, fetched = max(-(-depth // _BLOCK_DEPTH), 1), 0
    strips = -(-width // (TILE_VECTORS * LANES))  # of like widths, since a narrow tile is slow
    for top in range(0, height, _BLOCK_ROWS):
        bottom = min(top + _BLOCK_ROWS, height)
        for block in range(blocks):
            first, stop = depth * block // blocks, depth * (block + 1) // blocks
            for strip in range(strips):
                column = width // LANES * strip // strips * LANES
                vectors = width // LANES * (strip + 1) // strips - column // LANES
                for row in range(top, bottom, TILE_ROWS):
                    prefetch(soon, fetched, min(fetched + _LINES_PER_TILE * LINE, soon.size))
                    fetched += _LINES_PER_TILE * LINE
                    form = min(bottom - row, TILE_ROWS), vectors, int(b.paired)
                    tile(arrays, (row, column, first, stop, int(adding or block > 0), *form))
