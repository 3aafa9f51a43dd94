"""Asking files and folders: their text, an index of it, and answers with their evidence."""

from carc_reader.documents.asking import Documents
from carc_reader.documents.evidence import Evidence
from reader_formats.extraction import read_text

__all__ = ["Documents", "Evidence", "read_text"]
