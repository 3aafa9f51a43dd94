"""Questions in a spreadsheet, one a row."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from carc_tf.formats.json_layouts import answer_pairs
from carc_tf.formats.records import Record
from carc_tf.formats.tables import Table, heading_key, read_table
from reader_core.errors import InputError

ID = ("id", "qid", "question_id")
CONTEXT = ("context", "contexts", "passage", "paragraph")
QUESTION = ("question", "questions")
ANSWER = ("answer", "answers", "answer_text", "answers.text", "answer_1")
START = ("answer_start", "answers.answer_start", "start")
PREDICTED = ("predicted_answer",)

_FURTHER_ANSWER = re.compile(r"answer\d+")
# What a list of answers looks like once pandas or Hugging Face has saved it as CSV.
_NESTED_ANSWERS = re.compile(r"""\[?\{["'](text|answer_start)["']:|\[(["'].*["'])?\]$""", re.S)
_STRING_AND_GAP = re.compile(r"""((["'])(?:\\.|(?!\2)[^\\])*\2)(\s+(?=["']))?""")


def read_sheet(text: str) -> Table:
    sheet = read_table(text, required=(CONTEXT, QUESTION))
    return sheet if sheet.find(PREDICTED) is None else sheet.without_formula_guards()


def sheet_records(sheet: Table) -> Iterator[Record]:
    first_answer = sheet.find(ANSWER)
    further_answers = [
        index
        for index, heading in enumerate(sheet.header)
        if index != first_answer and _FURTHER_ANSWER.fullmatch(heading_key(heading))
    ]
    columns = map(sheet.cells, (ID, QUESTION, CONTEXT, ANSWER, START))
    for (place, row), *cells in zip(sheet.rows, *columns, strict=True):
        identifier, question, context, answer, start = cells
        if question.strip() and not context.strip():
            raise InputError(
                f"{place}: the context is empty; every row needs its passage, so unmerge cells "
                "and fill them down"
            )
        answers = _answers(answer, start, place) + [(row[at], None) for at in further_answers]
        yield Record(place, identifier, question, context, answers)


def _answers(cell: str, start: str, place: str) -> list[tuple[Any, Any]]:
    if not _NESTED_ANSWERS.match(cell):
        return [(cell, start)]
    # NumPy prints a list without commas, and Python would join ['a' 'b'] into one answer.
    listed = _STRING_AND_GAP.sub(lambda found: found[1] + ("," if found[3] else ""), cell)
    try:
        return answer_pairs(ast.literal_eval(listed), re.findall(r"-?\d+", start))
    except (SyntaxError, TypeError, ValueError):
        raise InputError(
            f"{place}: the answer is a printed Python object; export the data as JSON Lines"
        ) from None
