"""Names for types that differ between Keras's backends."""

from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[Any, ...]
