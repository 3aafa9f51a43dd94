"""Tables as spreadsheets save them: CSV, TSV and workbooks."""

import csv
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from carc_reader.data_files.rows.fields import fields_among, key_of, listing
from reader_core.errors import InputError
from reader_core.files.formulas import unguarded
from reader_formats.workbooks.sheet import DATA, VALUES_ONLY, Sheet
from reader_formats.workbooks.workbook import sheets

MAX_HEADER_LINE = 100
MAX_CELL_LENGTH = 2**31 - 1  # the most that `csv` allows everywhere; its default is 131,072
_SEPARATORS = ",\t;|"

Row = tuple[str, list[str]]  # its place and its cells
Needs = Sequence[Sequence[str]]  # a header has one field of each of these
Doubt = Callable[[str, str], None]  # takes what is odd, and its place


class Table(NamedTuple):
    """The header, and the rows below it that are not empty, each as wide as the header.

    They are what may be copied to another file. Where a sheet hides some rows or columns, `whole`
    has those too.
    """

    header: list[str]
    rows: list[Row]
    whole: "Table | None" = None

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        header, rows, _ = self.whole or self
        return ((place, dict(zip(header, cells, strict=True))) for place, cells in rows)


def read_separated(text: str, needs: Needs, doubt: Doubt) -> Table:
    csv.field_size_limit(MAX_CELL_LENGTH)
    lines = io.StringIO(text, newline="").readlines()
    lines = [line.removeprefix("\ufeff") for line in lines]  # joined files have a mark each
    splits = {
        (top, separator): next(csv.reader([line], delimiter=separator), [])
        for top, line in enumerate(lines[:MAX_HEADER_LINE])
        for separator in _SEPARATORS
    }
    top, separator = _find_header(splits, needs)
    rows = _split_rows(lines[top:], top + 1, separator, splits[top, separator], doubt)
    *others, (place, last) = rows
    narrowest = min((len(cells) for _, cells in others if "".join(cells).strip()), default=0)
    if not text.endswith(("\n", "\r")) and "".join(last).strip() and len(last) < narrowest:
        raise InputError(f"{place}: only {len(last)} of {narrowest} cells: the file is cut short")
    return _table(rows, needs, doubt, separator)


def read_workbook(content: bytes, needs: Needs, doubt: Doubt) -> Table:
    """The first visible sheet that has the header."""
    book = list(sheets(content, DATA))
    tops = {
        (index, top): cells
        for index, sheet in enumerate(book)
        for top, (_, cells) in enumerate(itertools.islice(_sheet_rows(sheet), MAX_HEADER_LINE))
    }
    index, top = _find_header(tops, needs)
    sheet = book[index]
    for other in {at[0]: None for at in tops if at[0] != index and not _missing(tops[at], needs)}:
        doubt(f"sheets that are not read, since {sheet.name!r} is", repr(book[other].name))
    for what, row in sheet.doubts.items():
        doubt(what, f"sheet {sheet.name!r}, row {row}")
    return _without_hidden(_table(list(_sheet_rows(sheet))[top:], needs, doubt), sheet, doubt)


def _filled_columns(sheet: Sheet) -> list[int]:
    return sorted(set().union(*sheet.rows.values()))


def _sheet_rows(sheet: Sheet) -> Iterator[Row]:
    """All equally wide, and without empty rows and columns."""
    columns = _filled_columns(sheet)
    DATA.require_room(len(sheet.rows) * len(columns))
    for number, cells in sorted(sheet.rows.items()):
        yield f"row {number}", [cells.get(column, "") for column in columns]


def _without_hidden(whole: Table, sheet: Sheet, doubt: Doubt) -> Table:
    """A CSV can't hide anything, so a copy would show what the workbook's owner hid."""
    is_shown = [column not in sheet.hidden["column"] for column in _filled_columns(sheet)]
    if VALUES_ONLY in sheet.doubts:  # any column may be hidden, so only the questions' own go
        names = fields_among(tuple(whole.header))
        copied = {name for field, name in names.items() if field not in ("title", "prediction")}
        is_shown = [heading in copied for heading in whole.header]
    hidden_places = {f"row {number}" for number in sheet.hidden["row"] & sheet.rows.keys()}
    if all(is_shown) and not hidden_places:
        return whole
    rows = []
    for place, cells in whole.rows:
        if place in hidden_places:
            doubt("hidden rows, which are read but never copied to a CSV", place)
        else:
            rows.append((place, list(itertools.compress(cells, is_shown))))
    return Table(list(itertools.compress(whole.header, is_shown)), rows, whole)


def _missing(headings: Sequence[str], needs: Needs) -> list[str]:
    fields = fields_among(tuple(heading for heading in headings if len(heading) < 100))
    return [options[0] for options in needs if fields.keys().isdisjoint(options)]


def _find_header(candidates: dict[tuple, list[str]], needs: Needs) -> tuple:
    """The first of the rows that names every field that is needed."""
    filled = [at for at in candidates if any(candidates[at])]
    if (
        best := min(filled, key=lambda at: len(_missing(candidates[at], needs)), default=None)
    ) is None:
        raise InputError("the file is empty")
    if missing := _missing(candidates[best], needs):
        names = " or ".join(f'"{name}"' for name in missing)
        raise InputError(f"no {names} column among the headings {listing(candidates[best])}")
    return best


def _split_rows(
    lines: list[str], first: int, separator: str, header: list[str], doubt: Doubt
) -> list[Row]:
    """Rows from `first` on, counted as a spreadsheet does: a cell may hold several lines."""
    bare = [line.rstrip("\r\n").split(separator) for line in lines]
    is_row = [len(cells) == len(header) or not "".join(cells).strip() for cells in bare]
    # Spaces belong to a cell, unless the header shows that one is typed after every separator.
    spaced = all(heading.startswith(" ") for heading in header[1:])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    rows: list[Row] = []
    merged, cause, line = [], "", 0
    try:
        for cells in reader:
            rows.append((f"row {first + len(rows)}", cells))
            has_tabs = separator == "\t" and any("\t" in cell for cell in cells)
            if reader.line_num > line + 1 and (has_tabs or all(is_row[line : reader.line_num])):
                merged.append(
                    f"{rows[-1][0]}, lines {first + line} to {first + reader.line_num - 1}"
                )
            line = reader.line_num
    except csv.Error as error:
        cause = 'text follows a closing quote; write a quote inside a quoted cell as ""'
        if "end of data" in str(error):
            cause = "a quoted cell is never closed: the file is cut short, or has a stray quote"
    if (cause or merged) and separator == "\t" and all(is_row):  # TSV that never quotes
        return [(f"row {number}", cells) for number, cells in enumerate(bare, start=first)]
    if cause:
        raise InputError(f"row {first + len(rows)}: {cause}")
    for place in merged:
        doubt("rows that a stray quote may have merged", place)
    return rows


def _table(rows: list[Row], needs: Needs, doubt: Doubt, separator: str = "") -> Table:
    header, kept = rows[0][1], []
    keys = list(map(key_of, header))
    for name in fields_among(tuple(header)).values():
        if keys.count(key_of(name)) > 1:
            raise InputError(f'two columns are called "{key_of(name)}"; rename one')
    named = max(index for index, key in enumerate(keys) if key) + 1
    order, width = list(range(len(header))), len(header)
    for place, cells in rows[1:]:
        if not "".join(cells).strip():
            continue
        if not _missing(cells, needs):  # joined files repeat their header, in any order
            row_keys = list(map(key_of, cells))
            if set(row_keys) - {""} != set(keys) - {""}:
                raise InputError(f"{place}: a second header, with other columns than the first")
            order = [
                row_keys.index(key) if keys.count(key) == 1 and key else at
                for at, key in enumerate(keys)
            ]
            width = len(cells)
            continue
        if "".join(cells[width:]).strip():
            raise InputError(
                f"{place}: {len(cells)} cells under {width} headings; "
                f"a cell with {separator!r} in it needs double quotes around it"
            )
        if separator and (len(cells) != width or "".join(cells[named:]).strip()):
            doubt(
                f"rows with more or fewer cells than headings, as if {separator!r} were astray",
                place,
            )
        kept.append((place, [cells[at] if at < len(cells) else "" for at in order]))
    if "predictedanswer" not in keys:
        return Table(header, kept)
    # Our own output, with its guards against formulas
    return Table([*map(unguarded, header)], [(at, [*map(unguarded, cells)]) for at, cells in kept])
