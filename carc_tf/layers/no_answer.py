"""The outcome "no answer", after Clark and Gardner (2018). The paper's model has none."""

from typing import Any

import keras
from keras import ops

from carc_reader.chances import CERTAINTY, UNCALIBRATED
from reader_core.layers.dense import Dense
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.masking import hide_padding
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class NoAnswer(keras.layers.Layer):
    """Scores "no answer", and takes that score off every span's.

    passage (batch, T, D), question (batch, L, D), their masks, the pointer's logits (batch, 2, T)
    -> logits (batch, 2, T), where a start's plus an end's is that span's log-odds against none

    Those odds have the same zero in every passage, so spans of different passages compare.
    `calibration` is fitted on dev data, and not by gradients.

    `units` is the size of its hidden layer, and `keep_prob` the share of features that dropout
    keeps.
    """

    def __init__(self, units: int, keep_prob: float = 1.0, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)  # the logits stay in float32
        self.units, self.keep_prob = units, keep_prob
        self.dropout = SequenceDropout(keep_prob, name="dropout", dtype=self.dtype_policy)
        self.salience = Dense(1, use_bias=False, name="salience", dtype=self.dtype_policy)
        self.hidden = Dense(units, "relu", name="hidden", dtype=self.dtype_policy)
        self.verdict = Dense(1, name="verdict", dtype="float32")

    def build(self, passage_shape: Shape) -> None:
        width = passage_shape[2]
        self.salience.build((None, None, width))
        self.hidden.build((None, 4 * width))
        self.verdict.build((None, self.units))
        self.calibration = self.add_weight(
            name="calibration", shape=(3,), dtype="float32", trainable=False, autocast=False
        )
        self.calibration.assign(UNCALIBRATED)

    def call(
        self,
        passage: Tensor,
        question: Tensor,
        passage_mask: Tensor,
        question_mask: Tensor,
        logits: Tensor,
        training: bool = False,
    ) -> Tensor:
        def pooled(sequence: Tensor, scores: Tensor) -> Tensor:
            return ops.matmul(ops.cast(ops.softmax(scores), sequence.dtype), sequence)

        def salient(sequence: Tensor, mask: Tensor) -> Tensor:
            scores = hide_padding(ops.squeeze(self.salience(sequence), 2), mask)
            return pooled(sequence, ops.expand_dims(scores, 1))

        views = [
            pooled(passage, logits),
            salient(passage, passage_mask),
            salient(question, question_mask),
        ]
        seen = self.dropout(ops.concatenate(views, axis=1), training=training)  # (batch, 4, D)
        none = self.verdict(self.hidden(ops.reshape(seen, (-1, 4 * passage.shape[2]))))
        return logits - ops.expand_dims(none, 2) / 2

    def chance(self, probability: Tensor, log_answerable: Tensor) -> Tensor:
        """What `carc_reader.chances.calibrated` gives, inside Keras."""
        probability = ops.clip(probability, 1e-30, CERTAINTY)
        odds = ops.log(probability) - ops.log1p(-probability)
        bias, of_odds, of_answerable = ops.unstack(ops.convert_to_tensor(self.calibration))
        return ops.sigmoid(bias + of_odds * odds + of_answerable * log_answerable)

    def compute_output_spec(self, *inputs: Tensor, **_: Any) -> keras.KerasTensor:
        return keras.KerasTensor(inputs[-1].shape, "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "keep_prob": self.keep_prob}
