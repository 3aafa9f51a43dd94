"""The Attention Sum Reader (Kadlec et al. 2016), which fills a gap with a word of the document.

Importing this package registers its layers with Keras. The names below are its public interface.
"""

from asreader_tf.ensemble import Ensemble, choose_ensemble
from asreader_tf.layers import AttentionSum
from asreader_tf.model import ASReader, load
from asreader_tf.settings import RECIPES, Settings
from asreader_tf.training import train
from cloze_reader import Candidate, ExportedReader, Question, compare, read_questions
from reader_core.errors import InputError

__all__ = [
    "RECIPES",
    "ASReader",
    "AttentionSum",
    "Candidate",
    "Ensemble",
    "ExportedReader",
    "InputError",
    "Question",
    "Settings",
    "choose_ensemble",
    "compare",
    "load",
    "read_questions",
    "train",
]
