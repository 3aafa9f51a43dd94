"""BiDAF's trilinear similarity (Seo et al. 2017), which both kinds of attention use."""

from keras import ops

from reader_core.types import Tensor


def trilinear(passage: Tensor, question: Tensor, weights: Tensor) -> Tensor:
    """w · [p; q; p × q] for every pair of words.

    passage (batch, T, D), question (batch, L, D), weights (3, D) -> (batch, T, L)
    """
    of_passage, of_question, of_product = (weights[row] for row in range(3))
    with_passage = ops.einsum("btd,bld->btl", passage, question * of_product + of_passage)
    alone = ops.sum(question * of_question, axis=2, keepdims=True)  # (batch, L, 1)
    return with_passage + ops.swapaxes(alone, 1, 2)
