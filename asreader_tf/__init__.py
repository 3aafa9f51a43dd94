"""The Attention Sum Reader (Kadlec et al. 2016), which fills a gap with a word of the document.

Importing this package registers its layers with Keras. The names below are its public interface.
"""

from asreader_tf.asking import Candidate
from asreader_tf.ensemble import Ensemble
from asreader_tf.files import read_questions
from asreader_tf.layers import AttentionSum
from asreader_tf.model import ASReader, load
from asreader_tf.questions import Question
from asreader_tf.training import train
from reader_core.errors import InputError

__all__ = [
    "ASReader",
    "AttentionSum",
    "Candidate",
    "Ensemble",
    "InputError",
    "Question",
    "load",
    "read_questions",
    "train",
]
