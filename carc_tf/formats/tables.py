"""CSV and TSV as spreadsheets save them: finding the separator, the header and the rows."""

import csv
import io
import re
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from carc_tf.formats.text import MAX_BYTES
from reader_core.errors import InputError

MAX_HEADER_LINE = 100
_SEPARATORS = ",\t;|"

Column = tuple[str, ...]  # the headings that a column goes by, best first
Row = tuple[str, list[str]]  # its place and its cells


@dataclass(frozen=True)
class Table:
    """The header, and the rows below it that are not empty, each as wide as the header."""

    header: list[str]
    rows: list[Row]

    def find(self, column: Column) -> int | None:
        keys = [heading_key(heading) for heading in self.header]
        for name in column:
            if keys.count(name) > 1:
                raise InputError(f'two columns are called "{name}"; rename one')
            if name in keys:
                return keys.index(name)
        return None

    def cells(self, column: Column) -> list[str]:
        """A column from top to bottom. One that is not there is all empty."""
        index = self.find(column)
        return ["" if index is None else cells[index] for _, cells in self.rows]


def heading_key(heading: str) -> str:
    """A heading without its case, spacing and punctuation: "Answer start:" gives answerstart."""
    return re.sub(r"[\W_]+", "", heading).lower()


def read_table(text: str, required: Sequence[Column]) -> Table:
    csv.field_size_limit(MAX_BYTES)  # the default is shorter than a long passage
    lines = io.StringIO(text, newline="").readlines()
    top, separator, header = _find_header(lines, required)
    rows = []
    for place, cells in _split_rows(lines, top + 1, separator):
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{place}: {len(cells)} cells under {len(header)} headings; "
                f"a cell with {separator!r} in it needs double quotes around it"
            )
        if "".join(cells).strip() and cells != header:  # joined files repeat their header
            rows.append((place, (cells + [""] * len(header))[: len(header)]))
    return Table(header, rows)


def _find_header(lines: list[str], required: Sequence[Column]) -> tuple[int, str, list[str]]:
    """The header is the first line that, split at some separator, names every required column."""
    fewest_missing, closest = list(required), [lines[0].strip()]
    for index, line in enumerate(islice(lines, MAX_HEADER_LINE)):
        for separator in _SEPARATORS:
            headings = next(csv.reader([line], delimiter=separator))
            keys = {heading_key(heading) for heading in headings}
            missing = [column for column in required if keys.isdisjoint(column)]
            if not missing:
                return index, separator, headings
            if len(missing) < len(fewest_missing):
                fewest_missing, closest = missing, headings
    names = " or ".join(f'"{column[0]}"' for column in fewest_missing)
    raise InputError(f"no {names} column among the headings {reprlib.repr(closest)}")


def _split_rows(lines: list[str], top: int, separator: str) -> Iterator[Row]:
    reader = csv.reader(lines[top:], delimiter=separator, strict=True)
    number = top + 1  # as a spreadsheet counts: a cell may hold several lines
    try:
        for cells in reader:
            yield f"row {number}", cells
            number += 1
    except csv.Error as error:
        if "end of data" in str(error):
            cause = "a quoted cell is never closed: the file is cut short, or has a stray quote"
        else:
            cause = 'text follows a closing quote; write a quote inside a quoted cell as ""'
        raise InputError(f"row {number}: {cause}") from None
