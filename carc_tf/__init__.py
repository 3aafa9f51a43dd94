"""CARC: reading comprehension by coattention and adaptive adjustment.

Importing this package registers its layers with Keras. The names below are its public interface.
"""

from carc_tf import layers
from carc_tf.bundled_model import load
from carc_tf.examples import Example
from carc_tf.explanation import explain
from carc_tf.formats import read_examples
from carc_tf.model import CARC
from carc_tf.reading import Answer
from carc_tf.scoring import score
from carc_tf.training import train
from reader_core.errors import InputError

__all__ = [
    "CARC",
    "Answer",
    "Example",
    "InputError",
    "explain",
    "layers",
    "load",
    "read_examples",
    "score",
    "train",
]
