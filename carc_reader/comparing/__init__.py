"""What a system gets wrong, and where two systems differ."""

from carc_reader.comparing.measuring import Comparison, compare

__all__ = ["Comparison", "compare"]
