"""What a system gets wrong, and where two systems differ."""

from carc_reader.comparing.findings import Comparison
from carc_reader.comparing.measuring import compare, needs_keras

__all__ = ["Comparison", "compare", "needs_keras"]
