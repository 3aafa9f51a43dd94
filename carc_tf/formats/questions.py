"""Reading a file of questions, whichever layout it has."""

import logging
import os
from pathlib import Path

from carc_tf.examples import Example
from carc_tf.formats.json_layouts import is_json, json_records
from carc_tf.formats.records import build_examples
from carc_tf.formats.spreadsheets import read_sheet, sheet_records
from carc_tf.formats.text import naming, read_text
from reader_core.errors import InputError

logger = logging.getLogger(__name__)


def read_examples(path: str | os.PathLike[str]) -> list[Example]:
    """Read SQuAD, MRQA or Hugging Face JSON, or a spreadsheet's CSV or TSV, gzipped or not.

    Empty questions, which published data sets do have, are left out with a warning. Whatever
    else stands in the way raises `InputError` with the file, the place and the cause.
    """
    path = Path(path)
    with naming(path):
        text = read_text(path)
        records = json_records(text) if is_json(path, text) else sheet_records(read_sheet(text))
        examples, empty = build_examples(records)
        if not examples:
            raise InputError(
                f"{empty[0]}: the question is empty" if empty else "the file has no questions"
            )
    if empty:
        logger.warning("%s: empty questions left out: %d (first at %s)", path, len(empty), empty[0])
    return examples
