"""Exact match and F1 for `fit` and `evaluate`, from 0 to 100.

They compare the best span with a batch's one gold span, by position. `score` compares words with
every gold answer, and gives more. Questions with no answer don't count.
"""

from typing import Any

import keras
from keras import ops

from carc_tf.spans import best_span
from reader_core.types import Tensor


class _SpanMetric(keras.metrics.Mean):
    def __init__(self, longest_answer: int, name: str, dtype: str | None) -> None:
        super().__init__(name=name, dtype=dtype)
        self.longest_answer = longest_answer
        self._direction = "up"  # which Keras's callbacks read when their mode is "auto"

    def update_state(
        self, targets: Tensor, log_probs: Tensor, sample_weight: Tensor = None
    ) -> None:
        first, last, _ = best_span(log_probs, self.longest_answer)
        gold_first, gold_last = ops.unstack(ops.cast(targets, "int32"), 2, axis=1)
        shared = ops.maximum(ops.minimum(last, gold_last) - ops.maximum(first, gold_first) + 1, 0)
        f1 = 2 * shared / (last - first + gold_last - gold_first + 2)
        answered = ops.cast(gold_first >= 0, "float32")
        weights = answered if sample_weight is None else answered * sample_weight
        super().update_state(100 * self.credit(f1), weights)

    def credit(self, f1: Tensor) -> Tensor:
        return f1

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"longest_answer": self.longest_answer}


@keras.saving.register_keras_serializable(package="carc_tf")
class F1(_SpanMetric):
    """The overlap of the best span, of up to `longest_answer` tokens or any if 0, with the gold."""

    def __init__(self, longest_answer: int = 0, name: str = "f1", dtype: str | None = None) -> None:
        super().__init__(longest_answer, name, dtype)


@keras.saving.register_keras_serializable(package="carc_tf")
class ExactMatch(_SpanMetric):
    """Whether the best span, of up to `longest_answer` tokens or any if 0, is the gold one."""

    def __init__(
        self, longest_answer: int = 0, name: str = "exact_match", dtype: str | None = None
    ) -> None:
        super().__init__(longest_answer, name, dtype)

    def credit(self, f1: Tensor) -> Tensor:
        return ops.cast(f1 == 1, "float32")
