"""What a system gets wrong, and where two systems differ."""

from carc_reader.comparing.measuring import compare, needs_keras
from reader_core.comparing.findings import Comparison

__all__ = ["Comparison", "compare", "needs_keras"]
