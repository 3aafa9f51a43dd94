"""CSV and TSV as spreadsheets save them, and as they open them safely."""

import csv
import io
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from reader_core.errors import InputError

MAX_HEADER_LINE = 100
MAX_CELL_LENGTH = 2**31 - 1  # the most that `csv` allows everywhere; its default is 131,072
_SEPARATORS = ",\t;|"
# Apostrophes are skipped so that a cell which already looks guarded comes back unchanged.
_FORMULA = re.compile(r"'*(?![+-][\d.,]+\Z)\s*[=+@-]")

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
            key = heading_key(name)
            if keys.count(key) > 1:
                raise InputError(f'two columns are called "{name}"; rename one')
            if key in keys:
                return keys.index(key)
        return None

    def cells(self, column: Column) -> list[str]:
        """A column from top to bottom. One that is not there is all empty."""
        index = self.find(column)
        return ["" if index is None else cells[index] for _, cells in self.rows]

    def without_formula_guards(self) -> "Table":
        """Take away the apostrophes that `csv_text` adds."""
        rows = [(place, [*map(_unguard, cells)]) for place, cells in self.rows]
        return Table([*map(_unguard, self.header)], rows)


def heading_key(heading: str) -> str:
    """A heading without its case, spacing and punctuation: "Answer start:" gives answerstart."""
    return re.sub(r"[\W_]+", "", heading).lower()


def csv_text(rows: Iterable[list[str]]) -> str:
    """CSV with an apostrophe before whatever a spreadsheet would run as a formula."""
    text = io.StringIO(newline="")
    text.write("\ufeff")  # without this mark Excel does not read UTF-8
    csv.writer(text).writerows(map(_guard, row) for row in rows)
    return text.getvalue()


def read_table(text: str, required: Sequence[Column]) -> Table:
    csv.field_size_limit(MAX_CELL_LENGTH)
    lines = io.StringIO(text, newline="").readlines()
    top, separator, header = _find_header(lines, required)
    # Spaces belong to a cell, unless the header shows that one is typed after every separator.
    spaced = all(heading.startswith(" ") for heading in header[1:])
    split = list(_split_rows(lines[top:], top + 1, separator, spaced))
    if not text.endswith(("\n", "\r")):
        _check_last_row(split)
    header = split[0][1]
    rows = []
    for place, cells in split:
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{place}: {len(cells)} cells under {len(header)} headings; "
                f"a cell with {separator!r} in it needs double quotes around it"
            )
        if "".join(cells).strip() and cells != header:  # joined files repeat their header
            rows.append((place, (cells + [""] * len(header))[: len(header)]))
    return Table(header, rows)


def _guard(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _find_header(lines: list[str], required: Sequence[Column]) -> tuple[int, str, list[str]]:
    """The header is the first line that, split at some separator, names every required column."""
    fewest_missing, closest = list(required), [lines[0].strip()]
    for index, line in enumerate(islice(lines, MAX_HEADER_LINE)):
        for separator in _SEPARATORS:
            headings = next(csv.reader([line], delimiter=separator))
            keys = {heading_key(heading) for heading in headings}
            missing = [column for column in required if keys.isdisjoint(map(heading_key, column))]
            if not missing:
                return index, separator, headings
            if len(missing) < len(fewest_missing):
                fewest_missing, closest = missing, headings
    names = " or ".join(f'"{column[0]}"' for column in fewest_missing)
    raise InputError(f"no {names} column among the headings {reprlib.repr(closest)}")


def _split_rows(lines: list[str], number: int, separator: str, spaced: bool) -> Iterator[Row]:
    """Rows from `number` on, counted as a spreadsheet does: a cell may hold several lines."""
    bare = separator == "\t" and _has_bare_quotes(lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        skipinitialspace=spaced,
        strict=True,
    )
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


def _has_bare_quotes(lines: list[str]) -> bool:
    """Whether this is TSV that never quotes: one row a line, with a quote that is just text."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    return all(len(cells) == len(rows[0]) for cells in rows) and any(
        cell.startswith('"') and '"' in cell[1:].replace('""', "")[:-1]
        for cells in rows
        for cell in cells
    )


def _check_last_row(rows: list[Row]) -> None:
    """A last row with no line end, and fewer cells than all the others, was cut off."""
    *others, (place, last) = rows
    narrowest = min((len(cells) for _, cells in others if "".join(cells).strip()), default=0)
    if "".join(last).strip() and len(last) < narrowest:
        raise InputError(f"{place}: only {len(last)} of {narrowest} cells: the file is cut short")
