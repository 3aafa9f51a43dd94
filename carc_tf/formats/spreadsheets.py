"""Questions in a spreadsheet, one a row."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from carc_tf.formats.json_layouts import answer_pairs
from carc_tf.formats.records import Record
from carc_tf.formats.tables import Table, read_table
from reader_core.errors import InputError

ID = ("id", "qid", "questionid")
CONTEXT = ("context", "passage", "paragraph")
QUESTION = ("question",)
ANSWER = ("answer", "answers", "answertext")
START = ("answerstart", "start")

# What a list of answers looks like once pandas or Hugging Face has saved it as CSV.
_NESTED_ANSWERS = re.compile(r"""\[?\{["'](text|answer_start)["']:|\[\]$""")


def read_sheet(text: str) -> Table:
    return read_table(text, required=(CONTEXT, QUESTION))


def sheet_records(sheet: Table) -> Iterator[Record]:
    columns = map(sheet.cells, (ID, QUESTION, CONTEXT, ANSWER, START))
    for (place, _), *cells in zip(sheet.rows, *columns, strict=True):
        identifier, question, context, answer, start = cells
        yield Record(place, identifier, question, context, _answers(answer, start, place))


def _answers(cell: str, start: str, place: str) -> list[tuple[Any, Any]]:
    if not _NESTED_ANSWERS.match(cell):
        return [(cell, start)]
    try:
        return answer_pairs(ast.literal_eval(cell))
    except (SyntaxError, TypeError, ValueError):
        raise InputError(
            f"{place}: the answer is a printed Python object; export the data as JSON Lines"
        ) from None
