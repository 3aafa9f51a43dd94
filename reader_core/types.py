"""Names for types that the packages share."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

Tensor: TypeAlias = Any  # of whichever backend Keras runs on
Shape: TypeAlias = tuple[Any, ...]
Inputs: TypeAlias = dict[str, np.ndarray]
Batch: TypeAlias = tuple[Inputs, np.ndarray]  # with its targets


class Preprocessed(NamedTuple):
    """One question as a batch that a model takes, and the tokens that its positions stand for."""

    inputs: Inputs
    question_tokens: list[str]
    context_tokens: list[str]
