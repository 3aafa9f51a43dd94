"""Two GRUs as one of twice the units, whose halves never see each other.

A small GRU's time on a card goes to starting its steps, so two at once take hardly longer than one.
"""

from collections.abc import Sequence

import keras
from keras import ops

from reader_core.types import Tensor


class JointGRU:
    """Runs on the weights of two `cells`. It is no layer, so a model saves nothing of it."""

    def __init__(self, cells: Sequence[keras.layers.GRUCell]) -> None:
        self.cells, self.units = cells, cells[0].units
        self.gru = keras.layers.GRU(
            2 * self.units,
            return_sequences=True,
            kernel_initializer="zeros",  # these weights only hold the places
            recurrent_initializer="zeros",
            dtype=cells[0].dtype_policy,
        )
        self.gru.build((None, None, 2 * cells[0].kernel.shape[0]))

    def __call__(self, first: Tensor, second: Tensor) -> list[Tensor]:
        """Each cell's states (batch, time, units) on its sequence (batch, time, features)."""
        kernels, recurrent_kernels, biases = (
            [ops.reshape(ops.cast(weight, "float32"), (-1, 3, self.units)) for weight in pair]
            for pair in zip(*(cell.weights for cell in self.cells), strict=True)
        )  # each (rows, gate, units)
        weights = [
            self._block_diagonal(*kernels),
            self._block_diagonal(*recurrent_kernels),
            ops.reshape(ops.concatenate(biases, axis=2), (2, -1)),
        ]
        both = ops.concatenate([first, second], axis=2)
        states, _ = self.gru.stateless_call(weights, self.gru.non_trainable_variables, both)
        return ops.split(states, 2, axis=2)

    def _block_diagonal(self, upper: Tensor, lower: Tensor) -> Tensor:
        """Within each of the three gates."""
        upper = ops.pad(upper, ((0, 0), (0, 0), (0, self.units)))
        lower = ops.pad(lower, ((0, 0), (0, 0), (self.units, 0)))
        return ops.reshape(ops.concatenate([upper, lower], axis=0), (-1, 6 * self.units))
