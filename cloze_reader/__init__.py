"""The Attention Sum Reader's text side, and a reader that runs an exported model.

It needs no Keras or TensorFlow. The names below are its public interface.
"""

from cloze_reader.asking import Candidate
from cloze_reader.comparing import Comparison, compare
from cloze_reader.exported import ExportedReader, load
from cloze_reader.files import read_questions
from cloze_reader.questions import Question
from reader_core.errors import InputError

__all__ = [
    "Candidate",
    "Comparison",
    "ExportedReader",
    "InputError",
    "Question",
    "compare",
    "load",
    "read_questions",
]
