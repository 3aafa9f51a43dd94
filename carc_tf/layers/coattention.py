"""The coattention layer (section 2.4, equations 4 to 8), after Xiong et al.'s DCN."""

from typing import Any

import keras
from keras import ops

from carc_tf.layers.similarity import trilinear
from reader_core.layers.bigru import BiGRU
from reader_core.layers.dense import Dense
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.initializers import Glorot
from reader_core.layers.masking import masked_softmax
from reader_core.layers.pieces import Attended
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class Coattention(keras.layers.Layer):
    """Each question word summarises the passage, and each passage word attends to the result.

    passage (batch, T, D), question (batch, L, D), and their masks
    -> the query-aware passage (batch, T, 2 * units), the para-aware question (batch, L, 2 * units),
    and each passage word's attention over the question (batch, T, L)

    The affinity is BiDAF's `trilinear` similarity, the `plain` product P Qᵀ, that product `scaled`
    by 1/√D, or the scaled product after both sides are `projected` by one ReLU layer.

    `units` is the size of each direction of its BiGRUs, and `keep_prob` the share of features that
    dropout keeps. With `fuse_product`, the passage's BiGRU also reads each word times the question
    as it attends to it.
    """

    def __init__(
        self,
        units: int,
        affinity: str = "trilinear",
        fuse_product: bool = True,
        keep_prob: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.affinity = units, affinity
        self.fuse_product, self.keep_prob = fuse_product, keep_prob
        self.dropout = SequenceDropout(keep_prob, name="dropout", dtype=self.dtype_policy)
        if affinity == "projected":
            self.projection = Dense(
                units, "relu", use_bias=False, name="projection", dtype=self.dtype_policy
            )
        self.passage_fusion = BiGRU(
            units, keep_prob, name="passage_fusion", dtype=self.dtype_policy
        )
        self.question_fusion = BiGRU(
            units, keep_prob, name="question_fusion", dtype=self.dtype_policy
        )

    def build(self, passage_shape: Shape) -> None:
        width = passage_shape[2]
        if self.affinity == "projected":
            self.projection.build(passage_shape)
        if self.affinity == "trilinear":
            self.similarity = self.add_weight((3, width), Glorot(), name="similarity")
        self.passage_fusion.build((None, None, (4 if self.fuse_product else 3) * width))
        self.question_fusion.build((None, None, 2 * width))

    def call(
        self,
        passage: Tensor,
        question: Tensor,
        passage_mask: Tensor,
        question_mask: Tensor,
        training: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor]:
        affinity = self._affinity(passage, question, training)  # (batch, T, L)
        over_question = masked_softmax(affinity, question_mask[:, None, :])
        over_passage = masked_softmax(ops.swapaxes(affinity, 1, 2), passage_mask[:, None, :])

        summaries = ops.matmul(over_passage, passage)  # (batch, L, D)
        para_aware = ops.concatenate([question, summaries], axis=2)  # (batch, L, 2 * D)

        query_aware = [passage, Attended(over_question, para_aware, question_mask)]
        if self.fuse_product:
            query_aware.append(passage * ops.matmul(over_question, question))
        return (
            self.passage_fusion(query_aware, passage_mask, training=training),
            self.question_fusion(para_aware, question_mask, training=training),
            over_question,
        )

    def _affinity(self, passage: Tensor, question: Tensor, training: bool) -> Tensor:
        if self.affinity == "trilinear":
            return trilinear(passage, question, self.similarity, self.dropout, training)
        if self.affinity == "projected":  # dropout goes only into learnt weights
            passage = self.projection(self.dropout(passage, training=training))
            question = self.projection(self.dropout(question, training=training))
        if self.affinity != "plain":
            question = question * question.shape[2] ** -0.5
        return ops.einsum("btd,bld->btl", passage, question)

    def compute_output_shape(self, passage_shape: Shape, question_shape: Shape) -> Shape:
        return (
            (*passage_shape[:2], 2 * self.units),
            (*question_shape[:2], 2 * self.units),
            (*passage_shape[:2], question_shape[1]),
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "units": self.units,
            "affinity": self.affinity,
            "fuse_product": self.fuse_product,
            "keep_prob": self.keep_prob,
        }
