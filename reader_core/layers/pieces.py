"""A sequence given as pieces that stand side by side, so that it need never be built whole."""

from typing import NamedTuple

from keras import ops

from reader_core.types import Tensor


class Attended(NamedTuple):
    """The piece `weights @ values`."""

    weights: Tensor  # (batch, time, L)
    values: Tensor  # (batch, L, features)
    values_mask: Tensor  # (batch, L); the weights are zero where it is False


Pieces = list[Tensor | Attended]


def joined(pieces: Pieces) -> Tensor:
    """-> (batch, time, all the pieces' features)."""
    whole = [ops.matmul(*piece[:2]) if isinstance(piece, Attended) else piece for piece in pieces]
    return ops.concatenate(whole, axis=2) if len(whole) > 1 else whole[0]
