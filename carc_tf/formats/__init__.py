"""The files that questions come in, and that predictions go to."""

from carc_tf.formats.predictions import check_predictions_path, read_predictions, write_predictions
from carc_tf.formats.questions import read_examples

__all__ = ["check_predictions_path", "read_examples", "read_predictions", "write_predictions"]
