"""Matrices in the layouts that the compiled product reads fastest."""

import numpy as np

from reader_core.layers.cpu.vectors import LANES, LINE, compiled, inner

Array = np.ndarray

_HALF, _UPPER = np.uint32(0x8000), np.uint32(0xFFFF0000)  # a bfloat16 is a float32's upper half


@inner
def padded_width(width: int) -> int:
    """An odd number of vectors, since rows a power of two apart would evict each other."""
    return (-(-width // LANES) | 1) * LANES


@inner
def empty(height: int, width: int) -> Array:
    """A matrix that begins a cache line, so that no vector straddles two."""
    room = np.empty(height * width + LINE, np.float32)
    first = -np.int64(room.ctypes.data // 4) % LINE
    return room[first : first + height * width].reshape(height, width)


@inner
def zeros(height: int, width: int) -> Array:
    matrix = empty(height, width)
    matrix.reshape(-1)[:] = 0
    return matrix


@compiled
def transpose(matrix: Array) -> Array:
    """A copy of padded width."""
    turned = zeros(matrix.shape[1], padded_width(len(matrix)))
    for first in range(0, len(matrix), LINE):
        for column in range(matrix.shape[1]):
            for row in range(first, min(first + LINE, len(matrix))):
                turned[column, row] = matrix[row, column]
    return turned


@compiled
def paired_rows(matrix: Array, rows: Array) -> Array:
    """`matrix[rows]` in bfloat16, where each float32 holds a number and the one below it."""
    paired = empty((len(rows) + 1) // 2, matrix.shape[1])
    bits, pairs = matrix.view(np.uint32), paired.view(np.uint32)
    for pair in range(len(pairs)):
        first, second = rows[2 * pair], rows[min(2 * pair + 1, len(rows) - 1)]
        kept = _UPPER if 2 * pair + 1 < len(rows) else np.uint32(0)
        for j in range(bits.shape[1]):
            lower = np.uint32(bits[first, j] + _HALF) >> np.uint32(16)
            pairs[pair, j] = lower | (np.uint32(bits[second, j] + _HALF) & kept)
    return paired


@inner
def paired_columns(matrix: Array, rows: Array, columns: Array) -> Array:
    """`matrix[rows][:, columns]` in bfloat16, where each float32 holds a number and the next."""
    count = len(columns)
    paired = empty(len(rows), (count + 1) // 2)
    bits, halves = matrix.view(np.uint32), paired.view(np.uint16)
    for i, row in enumerate(rows):
        if count and columns[-1] == count - 1:  # all of them, which is a loop of vectors
            for j in range(count):
                halves[i, j] = np.uint32(bits[row, j] + _HALF) >> np.uint32(16)
        else:
            for j in range(count):
                halves[i, j] = np.uint32(bits[row, np.uint64(columns[j])] + _HALF) >> np.uint32(16)
        if count % 2:
            halves[i, count] = 0
    return paired
