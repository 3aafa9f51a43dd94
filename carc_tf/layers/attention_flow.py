"""BiDAF's attention flow (Seo et al. 2017), which replaces coattention in the ablation."""

from typing import Any

import keras
from keras import ops

from carc_tf.layers.similarity import trilinear
from reader_core.layers.bigru import BiGRU
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.initializers import Glorot
from reader_core.layers.masking import hide_padding, masked_softmax
from reader_core.layers.pieces import Attended
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class AttentionFlow(keras.layers.Layer):
    """Attends both ways over the trilinear similarity w · [p; q; p × q].

    It takes and returns what `Coattention` does. BiDAF has no para-aware question, so the question
    only passes through a BiGRU, which gives it the width that the later layers expect.

    `units` is the size of each direction of its BiGRUs, and `keep_prob` the share of features that
    dropout keeps.
    """

    def __init__(self, units: int, keep_prob: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.keep_prob = units, keep_prob
        self.dropout = SequenceDropout(keep_prob, name="dropout", dtype=self.dtype_policy)
        self.passage_fusion = BiGRU(
            units, keep_prob, name="passage_fusion", dtype=self.dtype_policy
        )
        self.question_fusion = BiGRU(
            units, keep_prob, name="question_fusion", dtype=self.dtype_policy
        )

    def build(self, passage_shape: Shape) -> None:
        width = passage_shape[2]
        self.similarity = self.add_weight((3, width), Glorot(), name="similarity")
        self.passage_fusion.build((None, None, 4 * width))
        self.question_fusion.build((None, None, width))

    def call(
        self,
        passage: Tensor,
        question: Tensor,
        passage_mask: Tensor,
        question_mask: Tensor,
        training: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor]:
        # (batch, T, L)
        similarity = trilinear(passage, question, self.similarity, self.dropout, training)
        over_question = masked_softmax(similarity, question_mask[:, None, :])
        attended = ops.matmul(over_question, question)  # (batch, T, D)

        best_match = ops.max(hide_padding(similarity, question_mask[:, None, :]), 2, keepdims=True)
        over_passage = masked_softmax(ops.squeeze(best_match, 2), passage_mask)  # (batch, T)
        over_passage = ops.cast(over_passage, passage.dtype)
        summary = ops.matmul(over_passage[:, None, :], passage)  # (batch, 1, D)

        flow = [passage, Attended(over_question, question, question_mask)]
        flow += [passage * attended, passage * summary]
        return (
            self.passage_fusion(flow, passage_mask, training=training),
            self.question_fusion(question, question_mask, training=training),
            over_question,
        )

    def compute_output_shape(self, passage_shape: Shape, question_shape: Shape) -> Shape:
        fused = [(*shape[:2], 2 * self.units) for shape in (passage_shape, question_shape)]
        return (*fused, (*passage_shape[:2], question_shape[1]))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "keep_prob": self.keep_prob}
