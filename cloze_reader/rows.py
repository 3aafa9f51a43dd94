"""Hugging Face's rows of CBT: in JSON Lines, JSON or CSV, or as a program's dicts and tensors."""

import ast
import csv
import itertools
import json
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from cloze_reader.formats import Lines
from cloze_reader.questions import Question
from reader_core.errors import InputError, naming

Row = tuple[str, Any]  # its place, and its values or what is wrong with it

_NEEDED = "sentences", "question"
_LISTS = "sentences", "options"
_ENDLESS = -1  # tf.data.INFINITE_CARDINALITY
_STRING = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1""")


def begins_rows(line: str) -> bool:
    """Whether a file whose first line is this has rows, and not numbered sentences."""
    return _is_json(line) or set(_NEEDED) <= {name.strip(' "\r\n') for name in line.split(",")}


def parse_rows(first_line: str, lines: Lines) -> Iterator[Question | InputError]:
    """Questions get the ids "1", "2" and so on. A malformed one is yielded as its error."""
    if not _is_json(first_line):
        rows = _csv_rows(lines)
    elif first_line.lstrip().startswith("[") or first_line.strip() == "{":
        rows = _json_rows(lines)
    else:
        rows = _json_line_rows(lines)
    for number, (place, row) in enumerate(rows, start=1):
        try:
            with naming(place):
                question = _question(row, str(number))
        except InputError as error:
            yield error
        else:
            yield question


def as_questions(given: Any) -> Iterator[Question]:
    """A program's `Question`s or rows, or its one. Rows may come in batches, and their values may
    be tensors, which are known by their methods so that TensorFlow need not be imported."""
    if hasattr(given, "cardinality") and given.cardinality() == _ENDLESS:
        raise InputError("the data set never ends: give it without repeat()")
    items = given if isinstance(given, Iterable) and not isinstance(given, Mapping) else [given]
    for index, row in enumerate(itertools.chain.from_iterable(map(_unbatched, items))):
        if not isinstance(row, Question):
            with naming(f"questions[{index}]"):
                row = _question(row, str(index + 1))
        yield row


def _is_json(line: str) -> bool:
    return line.lstrip().startswith(("{", "["))


def _json_line_rows(lines: Lines) -> Iterator[Row]:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            rows = _unbatched(json.loads(line))
        except InputError as error:
            rows = [error]
        except (ValueError, RecursionError):
            if not line.endswith("\n"):
                raise InputError(f"line {number}: the JSON is cut short or damaged") from None
            rows = [InputError("not valid JSON")]
        yield from ((f"line {number}", row) for row in rows)


def _json_rows(lines: Lines) -> Iterator[Row]:
    try:
        value = json.loads("".join(line for _, line in lines))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is cut short or damaged ({error})") from None
    rows = value if isinstance(value, list) else _unbatched(value)
    return ((f"[{index}]", row) for index, row in enumerate(rows))


def _csv_rows(lines: Lines) -> Iterator[Row]:
    table = csv.DictReader((line for _, line in lines), strict=True)
    try:
        for number, row in enumerate(table, start=2):
            lists = {name: _printed_list(row[name] or "") for name in _LISTS if name in row}
            yield f"row {number}", row | lists
    except (csv.Error, SyntaxError) as error:
        raise InputError(f"line {table.line_num + 1}: the CSV is cut short or damaged") from error


def _printed_list(cell: str) -> list[str]:
    """As Python prints a list of texts, or NumPy, which puts no commas between them."""
    if not cell.startswith("["):
        return [cell]
    return [ast.literal_eval(string[0]) for string in _STRING.finditer(cell)]


def _unbatched(item: Any) -> list[Any]:
    """A dict with a list of questions is a batch."""
    if not isinstance(item, Mapping):
        return [item]
    columns = {
        name: _listed(item[name]) for name in (*_NEEDED, "answer", "options") if name in item
    }
    if not isinstance(questions := columns.get("question"), list):
        return [{**item, **columns}]
    if any(not isinstance(x, list) or len(x) != len(questions) for x in columns.values()):
        raise InputError("the columns of the questions differ in length")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _listed(value: Any) -> Any:
    """A tensor, an array or a tuple as nested lists, or as its one value."""
    if hasattr(value, "to_list"):  # a ragged tensor
        return value.to_list()
    value = value.numpy() if hasattr(value, "numpy") else value
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _question(row: Any, name: str) -> Question:
    if isinstance(row, InputError):
        raise row
    if not isinstance(row, Mapping) or not all(field in row for field in _NEEDED):
        raise InputError(
            'expected a Question, or a row of CBT with "sentences", "question", "answer" and '
            f'"options", not {reprlib.repr(row)}'
        )
    document, question, options, answer = (
        _words(field, row.get(field)) for field in (*_NEEDED, "options", "answer")
    )
    return Question(name, document, question, options, " ".join(answer) or None)


def _words(field: str, value: Any) -> list[str]:
    """The empty texts that pad a batch have none."""
    if isinstance(value := _listed(value), list):
        return [word for text in value for word in _words(field, text)]
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            raise InputError(f"the {field} must be UTF-8") from None
    if not isinstance(value, str | None):
        raise InputError(f"the {field} must be text, not {reprlib.repr(value)}")
    return value.split() if value else []
