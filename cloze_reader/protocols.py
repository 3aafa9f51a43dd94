"""What answering needs of a model, whether Keras or an exported graph stands behind it."""

from typing import Protocol

import numpy as np

from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs


class TextSettings(Protocol):
    """The settings that decide how questions become batches."""

    @property
    def spare_vectors(self) -> int: ...

    @property
    def _folds_case(self) -> bool: ...

    @property
    def hide_names(self) -> float: ...


class WordModel(Protocol):
    vocabulary: Vocabulary

    @property
    def settings(self) -> TextSettings: ...

    def batch_probabilities(self, inputs: Inputs) -> np.ndarray:
        """(batch, T): each word's probability, at the position where it first occurs."""
