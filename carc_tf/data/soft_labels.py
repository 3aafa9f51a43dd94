"""Learning from a teacher's scores as well as from the answer (Hinton et al., 2015)."""

from typing import NamedTuple

import numpy as np
from keras import ops

from reader_core.types import Tensor

TEMPERATURE = 2.0  # at which the teacher's second and third choices count too


class SoftLabels(NamedTuple):
    """A teacher's likeliest starts and ends. They are given by character, so its tokens may differ
    from ours. Both arrays are (examples, 2, kept), and a logit of -inf marks an empty place."""

    characters: np.ndarray
    logits: np.ndarray

    def chances(self, rows: np.ndarray, offsets: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """(batch, 2, T) over the tokens at `offsets` (batch, T, 2) that are `shown` (batch, T).
        Where the teacher points at none of them, it is all zeros."""
        weights = np.exp(self.logits[rows].astype(np.float64) / TEMPERATURE)
        characters = self.characters[rows][:, :, None, :]
        starts, ends = (offsets[:, None, :, edge, None] for edge in (0, 1))
        inside = (starts <= characters) & (characters < ends)  # (batch, 2, T, kept)
        mass = (inside * weights[:, :, None, :]).sum(axis=3) * shown[:, None, :]
        return (mass / np.maximum(mass.sum(axis=2, keepdims=True), 1e-30)).astype(np.float32)


def soft_loss(chances: Tensor, logits: Tensor) -> Tensor:
    """Each example's KL divergence, scaled to give gradients as large as `span_loss` does."""
    log_ratio = ops.log(ops.maximum(chances, 1e-30)) - ops.log_softmax(logits / TEMPERATURE)
    return TEMPERATURE**2 * ops.sum(chances * log_ratio, axis=(1, 2))
