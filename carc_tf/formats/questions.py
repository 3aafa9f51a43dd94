"""Reading a file of questions, whichever layout it has."""

import os
import re
from pathlib import Path

from carc_tf.examples import Example
from carc_tf.formats.json_layouts import json_records
from carc_tf.formats.records import build_examples
from carc_tf.formats.spreadsheets import read_sheet, sheet_records
from carc_tf.formats.text import naming, read_text

# Stricter than a first bracket, with which the title above a table might begin.
_JSON_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')


def read_examples(path: str | os.PathLike[str]) -> list[Example]:
    """Read SQuAD, MRQA or Hugging Face JSON, or a spreadsheet's CSV or TSV, gzipped or not.

    Raises `InputError` with the file, the place and the cause of whatever stands in the way.
    """
    path = Path(path)
    with naming(path):
        text = read_text(path)
        records = json_records(text) if is_json(path, text) else sheet_records(read_sheet(text))
        return build_examples(records)


def is_json(path: Path, text: str) -> bool:
    named_so = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    return named_so or bool(_JSON_OPENING.match(text))
