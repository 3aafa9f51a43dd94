"""A sequence given as pieces that stand side by side, so that it need never be built whole."""

from typing import NamedTuple

from keras import ops

from reader_core.types import Tensor


class Attended(NamedTuple):
    """The piece `weights @ values`."""

    weights: Tensor  # (batch, time, L)
    values: Tensor  # (batch, L, features)


Pieces = list[Tensor | Attended]


def joined(pieces: Pieces) -> Tensor:
    """-> (batch, time, all the pieces' features)."""
    whole = [ops.matmul(*piece) if isinstance(piece, Attended) else piece for piece in pieces]
    return ops.concatenate(whole, axis=2)


def projected(pieces: Pieces, kernel: Tensor) -> Tensor:
    """`joined(pieces) @ kernel`. Values are projected first, since L is far less than time."""
    products, first = [], 0
    for piece in pieces:
        weights, values = piece if isinstance(piece, Attended) else (None, piece)
        product = ops.matmul(values, kernel[first : first + values.shape[2]])
        products.append(product if weights is None else ops.matmul(weights, product))
        first += values.shape[2]
    return sum(products[1:], products[0])
