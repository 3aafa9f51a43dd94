"""The files that questions come in, and that predictions go to."""

from carc_reader.formats.predictions import read_predictions, write_predictions
from carc_reader.formats.questions import read_examples

__all__ = ["read_examples", "read_predictions", "write_predictions"]
