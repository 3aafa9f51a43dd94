"""BiDAF's trilinear similarity (Seo et al. 2017), which both kinds of attention use."""

from keras import ops

from reader_core.layers.dropout import SequenceDropout
from reader_core.types import Tensor


def trilinear(
    passage: Tensor, question: Tensor, weights: Tensor, dropout: SequenceDropout, training: bool
) -> Tensor:
    """w · [p; q; p × q] for every pair of words, with a dropout mask for each side.

    passage (batch, T, D), question (batch, L, D), weights (3, D) -> (batch, T, L)
    """
    of_passage, of_question, of_product = (weights[row] for row in range(3))
    passage_scales = dropout.scales_for(passage, training)  # (batch, 1, D)
    question = dropout(question, training=training)
    factors = question * of_product + of_passage  # (batch, L, D)
    if passage_scales is not None:  # the same as dropping the passage, which is far longer
        factors = factors * passage_scales
    with_passage = ops.einsum("btd,bld->btl", passage, factors)
    alone = ops.sum(question * of_question, axis=2, keepdims=True)  # (batch, L, 1)
    return with_passage + ops.swapaxes(alone, 1, 2)
