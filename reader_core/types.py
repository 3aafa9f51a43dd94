"""Names for types that the packages share."""

from typing import Any, TypeAlias

import numpy as np

Tensor: TypeAlias = Any  # of whichever backend Keras runs on
Shape: TypeAlias = tuple[Any, ...]
Inputs: TypeAlias = dict[str, np.ndarray]
Batch: TypeAlias = tuple[Inputs, np.ndarray]  # with its targets
