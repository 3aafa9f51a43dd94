"""Training batches in a few shapes, since a card records a step anew for each one."""

import numpy as np

from reader_core.types import Inputs

_WORD_ROWS = 512


def padded(inputs: Inputs) -> Inputs:
    passage, question = (_rounded(inputs[side].shape[1]) for side in ("passage", "question"))
    words = len(inputs["word_ids"])
    rows = np.arange(words + -words % _WORD_ROWS)
    rows[words:] = 0  # the padding word

    def pad(name: str, array: np.ndarray) -> np.ndarray:
        if name.startswith("word_"):
            return array[rows]
        shape = list(array.shape)
        shape[2 if name == "soft_labels" else 1] = question if "question" in name else passage
        wider = np.zeros(shape, array.dtype)
        wider[tuple(map(slice, array.shape))] = array
        return wider

    return {name: pad(name, array) for name, array in inputs.items()}


def _rounded(width: int) -> int:
    """Up to a multiple of 16, or for a long one, by an eighth at most."""
    return width + -width % max(16, 2 ** width.bit_length() // 16)
