"""`gru.cu` as one differentiable operation, on the weights of Keras's own GRUs.

Every matrix is padded to whole tiles of the tensor cores, and takes its bias from a column of ones.
"""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import torch

from reader_core.layers.card import kernels
from reader_core.types import Tensor

_MOST_BLOCKS = 132  # for each direction; a block loads its weights once for all its rows
_STEPS_A_THREAD, _THREADS = 8, 256  # of the kernels that apply dropout


def bigru(
    sequence: Tensor, mask: Tensor, scales: Tensor, cells: Sequence[keras.Layer], sequences: bool
) -> Tensor:
    """Run a forward and a backward `GRUCell`, each on the features that its `scales` keep."""
    # `value` would round the weights to the layer's precision, and the recurrence is float32.
    rows = [
        weight._value
        for cell in cells
        for weight in (cell.kernel, cell.bias, cell.recurrent_kernel)
    ]
    weights = torch.cat(rows).unflatten(0, (2, -1))
    # The kernels check no bounds.
    if sequence.shape != (*mask.shape, cells[0].kernel.shape[0]):
        raise ValueError("a BiGRU's inputs do not fit its mask, or the width that it was built for")
    lengths = mask.bool().sum(1, dtype=torch.int32).clamp_(min=1)
    return _BiGRU.apply(sequence.contiguous(), weights, lengths, scales, sequences)


class _BiGRU(torch.autograd.Function):
    """`d_x` is the gradient of `x`. The kernels' signatures give every shape."""

    @staticmethod
    def forward(
        context: Any,
        sequence: Tensor,
        weights: Tensor,
        lengths: Tensor,
        scales: Tensor,
        sequences: bool,
    ) -> Tensor:
        (rows, width, features), units = sequence.shape, weights.shape[2] // 3
        context.launch = launch = _Launcher(sequence, units, sequences)
        kernel = sequence.new_zeros(2, _aligned(features + 1), _aligned(3 * units))
        kernel[:, : features + 1, : 3 * units] = weights[:, : features + 1]
        kept = sequence.new_empty(2, rows * width, kernel.shape[1])
        launch.on_features("drop", sequence, scales, kept)

        outputs = sequence.new_empty((rows, width, 2 * units) if sequences else (rows, 2 * units))
        gates = before = None
        if any(context.needs_input_grad):
            gates = sequence.new_empty(2, rows * width, 4 * units)
            before = sequence.new_empty(2, rows * width, _aligned(units + 1))
            context.save_for_backward(weights, lengths, scales, kernel, kept, gates, before)
        launch.on_rows("forward", kept @ kernel, weights, lengths, outputs, gates, before)
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, d_outputs: Tensor) -> tuple[Tensor, ...]:
        weights, lengths, scales, kernel, kept, gates, before = context.saved_tensors
        launch = context.launch
        d_inputs, d_mixed = kept.new_empty(2, *kept.shape[:2], kernel.shape[2])
        saved = weights, lengths, gates, before
        launch.on_rows("backward", d_outputs.contiguous(), *saved, d_inputs, d_mixed)

        d_sequence, d_weights = kept.new_empty(launch.shape), torch.empty_like(weights)
        launch.on_features("drop_backward", d_inputs @ kernel.mT, scales, d_sequence)
        first_recurrent = launch.shape[2] + 1
        _sum_of_outer_products(kept, d_inputs, d_weights[:, :first_recurrent])
        _sum_of_outer_products(before, d_mixed, d_weights[:, first_recurrent:])
        return d_sequence, d_weights, None, None, None


class _Launcher:
    def __init__(self, sequence: Tensor, units: int, sequences: bool) -> None:
        self.shape, self.units = sequence.shape, units
        self.source = source(units, sequence.dtype, sequences)

    def on_rows(self, name: str, *tensors: Tensor) -> None:
        blocks, threads = (min(self.shape[0], _MOST_BLOCKS), 2), math.ceil(3 * self.units / 32) * 32
        kernels.launch(self.source, name, blocks, threads, (*tensors, *self.shape))

    def on_features(self, name: str, *tensors: Tensor) -> None:
        rows, width, features = self.shape
        threads = rows * math.ceil(width / _STEPS_A_THREAD) * _aligned(features + 1)
        blocks = math.ceil(threads / _THREADS), 1
        kernels.launch(self.source, name, blocks, _THREADS, (*tensors, *self.shape))


@functools.cache
def source(units: int, dtype: torch.dtype, sequences: bool) -> str:
    real = {torch.float16: "Half", torch.float32: "float"}[dtype]
    return (
        f"constexpr int H = {units}, SEQUENCES = {int(sequences)}, STEPS = {_STEPS_A_THREAD};\n"
        f"#define REAL {real}\n{Path(__file__).with_suffix('.cu').read_text()}"
    )


def _sum_of_outer_products(left: Tensor, right: Tensor, out: Tensor) -> None:
    """(2, n, a), (2, n, b) -> (2, a, b) without its padding."""
    # One long, thin product would leave most of the card idle.
    parts = math.gcd(left.shape[1], 16 if left.shape[2] < 256 else 4)
    left, right = (factor.view(2, parts, -1, factor.shape[2]) for factor in (left, right))
    products = (left.mT @ right)[:, :, : out.shape[1], : out.shape[2]]
    torch.sum(products, 1, dtype=torch.float32, out=out)


def _aligned(width: int) -> int:
    return width + -width % 8
