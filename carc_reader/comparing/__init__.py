"""What a system gets wrong, and where two systems differ."""

from carc_reader.comparing.findings import Comparison
from carc_reader.comparing.measuring import MODEL_SUFFIXES, compare

__all__ = ["MODEL_SUFFIXES", "Comparison", "compare"]
