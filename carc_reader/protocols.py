"""What answering needs of a model, whether Keras or an exported graph stands behind it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs


class TextSettings(Protocol):
    """The settings that decide how text becomes batches, and scores become answers."""

    @property
    def word_chars(self) -> int: ...

    @property
    def token_features(self) -> bool: ...

    @property
    def whole_passage_tokens(self) -> int: ...

    @property
    def window_tokens(self) -> int: ...

    @property
    def longest_answer(self) -> int: ...


class SpanModel(Protocol):
    vocabulary: Vocabulary
    token_pattern: str
    tokens_per_batch: int
    batches_at_once: int

    @property
    def settings(self) -> TextSettings: ...

    @property
    def calibration(self) -> Sequence[float] | None:
        """The weights of `chances.calibrated`, if the model can say "no answer"."""

    def batch_logits(self, inputs: Inputs) -> np.ndarray:
        """(batch, 2, T): each token's score as the answer's start, and as its end."""
