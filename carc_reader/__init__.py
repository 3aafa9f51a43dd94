"""CARC's text side, and a reader that runs an exported model. It needs no Keras or TensorFlow.

The names below are its public interface.
"""

from carc_reader.comparing import Comparison, compare
from carc_reader.data_files.questions import read_examples
from carc_reader.documents import Documents, Evidence, read_text
from carc_reader.examples import Example
from carc_reader.exported import ExportedReader, load
from carc_reader.reading import Answer
from carc_reader.scoring import score
from reader_core.errors import InputError

__all__ = [
    "Answer",
    "Comparison",
    "Documents",
    "Evidence",
    "Example",
    "ExportedReader",
    "InputError",
    "compare",
    "load",
    "read_examples",
    "read_text",
    "score",
]
