"""CARC: reading comprehension by coattention and adaptive adjustment.

Importing this package registers its layers with Keras. The names below are its public interface.
"""

from carc_reader.comparing import compare
from carc_reader.data_files.questions import read_examples
from carc_reader.examples import Example
from carc_reader.reading import Answer
from carc_reader.scoring import score
from carc_tf import layers, metrics
from carc_tf.bundled_model import load
from carc_tf.explanation import explain
from carc_tf.model import CARC
from carc_tf.settings import RECIPES, Settings
from carc_tf.training import train
from reader_core.errors import InputError

__all__ = [
    "CARC",
    "RECIPES",
    "Answer",
    "Example",
    "InputError",
    "Settings",
    "compare",
    "explain",
    "layers",
    "load",
    "metrics",
    "read_examples",
    "score",
    "train",
]
