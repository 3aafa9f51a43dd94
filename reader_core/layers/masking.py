"""All that the layers need to know about padding. A mask is True on real tokens, which lead."""

from keras import ops

from reader_core.types import Tensor

_NEVER = -1e30


def hide_padding(scores: Tensor, mask: Tensor) -> Tensor:
    """Float32 scores that no maximum or softmax picks where `mask` is False."""
    return ops.cast(scores, "float32") + ops.cast(ops.logical_not(mask), "float32") * _NEVER


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """A softmax over the last axis, taken in float32 and returned in the dtype of `scores`."""
    return ops.cast(ops.softmax(hide_padding(scores, mask)), scores.dtype)


def row_lengths(mask: Tensor, dtype: str = "int32") -> Tensor:
    """(batch, time) -> (batch,)."""
    return ops.sum(ops.cast(mask, dtype), axis=1)
