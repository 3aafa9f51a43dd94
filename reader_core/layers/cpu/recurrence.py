"""One direction of a GRU over time, and its gradient.

Weights are laid out as in Keras, with the gates in the order update, reset, candidate, but with
the units padded to whole vectors. `d_x` is the gradient of `x`.
"""

from typing import Any, NamedTuple

import numpy as np

from reader_core.layers.cpu.matrices import Array, zeros
from reader_core.layers.cpu.product import Right, multiply, multiply_transposed, right
from reader_core.layers.cpu.vectors import LANES, compiled, inner, load, prefetch, store

_PENDING = 128  # tokens whose share of the kernel's gradient is taken in one product


class Rows(NamedTuple):
    """Some rows of a batch, whose real tokens are packed row after row."""

    numbers: Array  # longest first
    firsts: Array  # (batch,): each row's first packed token
    lengths: Array  # (batch,)


class Saved(NamedTuple):
    """What the gradient needs of each packed token."""

    gates: Array  # (tokens, 3 * units, padded)
    before: Array  # (tokens, units): the state before it
    recalled: Array  # (tokens, units): the state's part of the candidate, before it is reset


@inner
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction, which is within 1e-6."""
    x = max(min(x, 7.6), -7.6)
    s = x * x
    above = 13749310575 + s * (1964187225 + s * (64324260 + s * (675675 + s * (2145 + s))))
    below = 13749310575 + s * (6547290750 + s * (413513100 + s * (7567560 + s * (45045 + s * 66))))
    return x * above / below


@inner
def _sigmoid(x: Any) -> Any:
    return 0.5 + 0.5 * _tanh(0.5 * x)


@inner
def _running(rows: Rows, step: int) -> int:
    count = len(rows.numbers)
    while rows.lengths[rows.numbers[count - 1]] <= step:
        count -= 1
    return count


@inner
def _place(rows: Rows, rank: int, step: int, backward: bool) -> tuple[int, int, int]:
    """The row of this rank, its time at this step, and that token's place among the packed."""
    row = rows.numbers[min(rank, len(rows.numbers) - 1)]
    time = rows.lengths[row] - 1 - step if backward else step
    return row, time, rows.firsts[row] + time


@compiled
def scan(
    rows: Rows, backward: bool, kernel: Right, bias: Array, saved: Saved, outputs: Array
) -> None:
    """Turns `saved.gates` from the inputs' products into the gates' values, and fills the rest.

    `outputs` (batch, time, 2, real units) gets this direction's states, or the last if time is 1.
    """
    gates, before, recalled = saved
    units, width = before.shape[1], gates.shape[1]
    states, products = zeros(len(rows.numbers), units), zeros(len(rows.numbers), width)
    ranks, each_unit = np.arange(len(rows.numbers)), np.arange(outputs.shape[3])
    for step in range(rows.lengths[rows.numbers[0]]):
        count = _running(rows, step)
        recalling = ranks[: count if step else 0]  # the first state is zero
        multiply((states, recalling, each_unit), kernel, (products, ranks), False, states[:0])
        for rank in range(count):
            row, time, at = _place(rows, rank, step, backward)
            soon = _place(rows, rank + 2, step, backward)[2]
            for matrix in (gates, before, recalled):
                prefetch(matrix, soon * matrix.shape[1], (soon + 1) * matrix.shape[1])
            for j in range(0, 2 * units, LANES):
                of_state = load(products, rank, j) + load(bias, 1, j)
                store(gates, at, j, _sigmoid(load(gates, at, j) + load(bias, 0, j) + of_state))
            for j in range(0, units, LANES):
                update, reset, third = load(gates, at, j), load(gates, at, units + j), 2 * units + j
                old = load(states, rank, j)
                of_state = load(products, rank, third) + load(bias, 1, third)
                candidate = _tanh(load(gates, at, third) + load(bias, 0, third) + reset * of_state)
                store(states, rank, j, candidate + update * (old - candidate))
                store(gates, at, third, candidate)
                store(before, at, j, old)
                store(recalled, at, j, of_state)
            if outputs.shape[1] > 1 or step == rows.lengths[row] - 1:
                place, half = min(time, outputs.shape[1] - 1), int(backward)
                for j in range(outputs.shape[3]):
                    outputs[row, place, half, j] = states[rank, j]


@compiled
def scan_back(
    rows: Rows, backward: bool, transposed: Right, saved: Saved, d_outputs: Array, d_inputs: Array
) -> tuple[Array, Array]:
    """Fills `d_inputs`, the gradient of the inputs' products. Returns the kernel's and bias's."""
    (gates, before, recalled), size = saved, len(rows.numbers)
    units, width = before.shape[1], gates.shape[1]
    d_states, nothing = zeros(size, transposed.matrix.shape[1]), gates[:0]
    d_kernel, d_bias = zeros(units, width), zeros(2, width)
    each_unit, each_gate = np.arange(d_outputs.shape[3]), np.arange(width)
    slots = np.arange(_PENDING + size)
    d_products, tokens, pending = zeros(len(slots), width), np.zeros_like(slots), 0
    for step in range(rows.lengths[rows.numbers[0]] - 1, -1, -1):
        count = _running(rows, step)
        for rank in range(count):
            (row, time, at), slot = _place(rows, rank, step, backward), pending + rank
            soon = _place(rows, rank + 2, step, backward)[2]
            for matrix in (gates, before, recalled, d_inputs):
                prefetch(matrix, soon * matrix.shape[1], (soon + 1) * matrix.shape[1])
            tokens[slot] = at
            if d_outputs.shape[1] > 1 or step == rows.lengths[row] - 1:
                place, half = min(time, d_outputs.shape[1] - 1), int(backward)
                for j in range(d_outputs.shape[3]):
                    d_states[rank, j] += d_outputs[row, place, half, j]
            for j in range(0, units, LANES):
                second, third, d_state = units + j, 2 * units + j, load(d_states, rank, j)
                update, reset = load(gates, at, j), load(gates, at, second)
                candidate = load(gates, at, third)
                d_update = d_state * (load(before, at, j) - candidate) * update * (1 - update)
                d_candidate = d_state * (1 - update) * (1 - candidate * candidate)
                d_reset = d_candidate * load(recalled, at, j) * reset * (1 - reset)
                store(d_states, rank, j, d_state * update)
                for gate, d_input, d_product in (
                    (j, d_update, d_update),
                    (second, d_reset, d_reset),
                    (third, d_candidate, d_candidate * reset),
                ):
                    store(d_inputs, at, gate, d_input)
                    store(d_products, slot, gate, d_product)
                    store(d_bias, 0, gate, load(d_bias, 0, gate) + d_input)
                    store(d_bias, 1, gate, load(d_bias, 1, gate) + d_product)
        if step == 0:  # the first state is zero, and has no gradient
            break
        latest = d_products, slots[pending : pending + count], each_gate
        multiply(latest, transposed, (d_states, slots), True, nothing)
        pending += count
        if pending >= _PENDING or step == 1:
            states = before, tokens[:pending], each_unit
            d_pending = right(d_products, slots[:pending], transposed.paired)
            multiply_transposed(states, d_pending, (d_kernel, each_unit), True, nothing)
            pending = 0
    return d_kernel, d_bias
