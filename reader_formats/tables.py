"""A table of any format as paragraphs: a row each, whose cells are named by their headers."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from reader_formats.paragraphs import BETWEEN_CELLS, Paragraph, Writer

_LONGEST_LABEL, _LONGEST_CELL = 80, 1_000  # characters
_WIDEST = 200  # columns that a merged cell is followed through
_NUMBER = re.compile(r"(?:[A-Z]{3} ?)?\W*\d")  # as a value begins, and no name of a column
_OPEN_ENDED = re.compile(r"[\w%)](?:\[[^\]]*\]|[*†‡⁺-⁾])*$")  # no stop, but perhaps a note's mark
_YEAR = re.compile(r"(?:19|20)\d\d(?: [^\W\d]+)*")


class Cell(NamedTuple):
    paragraphs: list[Paragraph]
    is_header: bool = False
    width: int = 1
    height: int = 1

    @property
    def text(self) -> str:
        return " ".join(paragraph.text for paragraph in self.paragraphs)


Row = dict[int, Cell]  # the filled cells, by their first column
Labels = dict[int, str]


class LooseRow(NamedTuple):
    """Of a sheet or a page, which says neither where a table begins nor which is its header."""

    cells: Row
    is_bold: bool
    follows_gap: bool


def cell_of(text: str, place: int, is_header: bool = False, width: int = 1) -> Cell:
    words = " ".join(text.split())
    return Cell([Paragraph(words, [(0, place)], False)] if words else [], is_header, width)


def write_table(writer: Writer, cells: list[list[Cell]]) -> None:
    """`cells` has the rows as HTML lists them: a merged cell is only in its first row."""
    first = _header_of(rows := _placed(cells))
    _write_rows(writer, rows, [first] if first else [])


def write_stacked(writer: Writer, rows: list[LooseRow]) -> None:
    """Tables that stand one above another, each with its own header or, in doubt, with none."""
    table, headers, any_header = list[LooseRow](), list[Row](), False
    for block in _blocks(rows):
        wide = [row for row in block if len(row.cells) > 1]
        evident = _evident_headers(wide)
        if wide and (evident or not (headers and _goes_on(table, wide[0].cells))):
            _write_rows(writer, [row.cells for row in table], headers)
            guessed = None if evident or any_header else _header_of([row.cells for row in block])
            table, headers = [], [guessed] if guessed else evident
            any_header |= bool(headers)
        table += block
    _write_rows(writer, [row.cells for row in table], headers)


def _blocks(rows: list[LooseRow]) -> Iterator[list[LooseRow]]:
    """Cut where another table may begin: at a gap, or at a bold row unlike its neighbours."""
    start, wide = 0, list[Row]()
    for at, row in enumerate(rows):
        is_cut, is_wide = row.follows_gap, len(row.cells) > 1
        if row.is_bold and at and not rows[at - 1].is_bold and _names_columns(row.cells, {}):
            is_cut |= any(_kinds(near.cells) != _kinds(row.cells) for near in rows[at - 1 : at + 2])
        awaits_rows = len(wide) == 1 and _may_head(wide[0])
        if is_cut and (not awaits_rows or (row.is_bold and is_wide)):
            yield rows[start : (start := at)]
            wide = []
        if is_wide:
            wide.append(row.cells)
    yield rows[start:]


def _evident_headers(wide: list[LooseRow]) -> list[Row]:
    """The bold rows that lead the others, or else a row of names that stands over numbers."""
    rows = [row.cells for row in wide[:20]]
    bold = itertools.takewhile(lambda row: row.is_bold and _names_columns(row.cells, {}), wide)
    count = len(list(bold))
    if 0 < count < len(rows) and len(set().union(*rows[:count])) > 0.6 * len(rows[count]):
        return rows[:count]
    first = _header_of(rows)
    below = rows[rows.index(first) + 1 :] if first else []
    return [first] if first and _may_head(first) and _heads_numbers(first, below) else []


def _may_head(row: Row) -> bool:
    """Several years may name columns, but one alone is as likely a value."""
    return _names_columns(row, {}) and sum(map(_is_number, row.values())) != 1


def _goes_on(table: list[LooseRow], row: Row) -> bool:
    """Whether a row is like those above the gap. One of words is also like a plain header."""
    kinds, above = _kinds(row), [_kinds(loose.cells) for loose in table[-50:] if not loose.is_bold]
    if any(map(_is_number, row.values())):
        return any(kinds <= other for other in above)
    return kinds in above and any(loose.is_bold and len(loose.cells) > 1 for loose in table[:5])


def _kinds(row: Row) -> set[tuple[int, bool]]:
    return {(column, _is_number(cell)) for column, cell in row.items()}


def _write_rows(writer: Writer, rows: list[Row], headers: list[Row]) -> None:
    labels, above = Labels(), Row()  # the row above, if it is a header
    for row in rows:
        is_header = any(row is header for header in headers)
        if (len(row) == 1 and not is_header) or any(map(_holds_a_page, row.values())):
            for paragraph in (paragraph for cell in row.values() for paragraph in cell.paragraphs):
                writer.copy(paragraph)
                writer.end(paragraph.is_heading)
            continue
        # Further down, a row of totals is often marked as a header too.
        is_header |= _is_marked(row) and bool(above or _names_columns(row, {}))
        if is_header := is_header or _divides(above, row):
            labels = _labels(row, labels if above else {})
        _write_row(writer, row, {} if is_header else labels)
        above = row if is_header else {}


def after_label(label: str) -> str:
    return " " if label.endswith((":", "?")) else ": "


def _placed(cells: list[list[Cell]]) -> list[Row]:
    """A cell that spans rows stands in each of them."""
    rows, tall = [], dict[int, Cell]()
    for listed in cells:
        row, column = dict(tall), 0
        for cell in listed:
            while column in row:
                column += row[column].width
            row[column] = cell
        tall = {
            at: cell._replace(height=cell.height - 1)
            for at, cell in row.items()
            if cell.height > 1 and at < _WIDEST and not _holds_a_page(cell)
        }
        if any(cell.paragraphs for cell in listed):
            rows.append({at: row[at] for at in sorted(row) if row[at].paragraphs})
    return rows


def _holds_a_page(cell: Cell) -> bool:
    """Whether the table only lays out what the cell holds."""
    return len(cell.paragraphs) > 1 and (
        len(cell.text) > _LONGEST_CELL
        or any(part.is_heading or BETWEEN_CELLS in part.text for part in cell.paragraphs)
    )


def _is_marked(row: Row) -> bool:
    return set(row) != {0} and all(cell.is_header for cell in row.values())


def _header_of(rows: list[Row]) -> Row | None:
    """The first row that is marked as one, or else the first wide one if it looks like one."""
    width = max(map(len, rows), default=0)
    for at, row in enumerate(rows[:-1]):
        if _is_marked(row):
            return row
        if len(row) > max(1, 0.6 * width) or (len(row) > 1 and _divides(row, rows[at + 1])):
            below = rows[at + 1 : at + 20]
            is_plain = not any(cell.is_header or cell.text.endswith(":") for cell in row.values())
            # Two columns are as often names and their values, unless one is all numbers.
            is_grid = width > 2 or (len(below) > 1 and _heads_numbers(row, below))
            return row if is_plain and is_grid and _names_columns(row, below[0]) else None
    return None


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    return any(all(_is_number(other.get(column)) for other in below) for column in row)


def _divides(header: Row, row: Row) -> bool:
    """Whether a row does nothing but name the columns that a header's merged cells span."""
    spans = [range(at, at + cell.width) for at, cell in header.items() if cell.width > 1]
    if not spans:
        return False
    new = [at for at, cell in row.items() if at not in header or header[at].text != cell.text]
    is_under = len(new) > len(spans) and all(any(at in span for span in spans) for at in new)
    return is_under and _names_columns(row, {})


def _is_number(cell: Cell | None) -> bool:
    return bool(cell and _NUMBER.match(cell.text))


def _names_columns(row: Row, below: Row) -> bool:
    def is_year(cell: Cell | None) -> bool:
        return bool(cell and _YEAR.fullmatch(cell.text))

    return all(
        len(cell.text) <= _LONGEST_LABEL
        and ": " not in cell.text
        and (not _is_number(cell) or (is_year(cell) and not is_year(below.get(column))))
        for column, cell in row.items()
    )


def _labels(row: Row, above: Labels) -> Labels:
    labels = dict(above)
    for first, cell in row.items():
        for column in range(first, first + min(cell.width, _WIDEST)):
            label = above.get(column, "")
            label = label if label.endswith(cell.text) else f"{label} {cell.text}".strip()
            labels[column] = label if len(label) <= _LONGEST_LABEL else ""
    return labels


def _write_row(writer: Writer, row: Row, labels: Labels) -> None:
    is_pair = not labels and [cell.is_header for cell in row.values()] == [True, False]
    for column, cell in row.items():
        if label := labels.get(column):
            writer.add(label + after_label(label), cell.paragraphs[0].places[0][1])
        writer.copy(cell.paragraphs[0])
        for before, paragraph in itertools.pairwise(cell.paragraphs):
            are_items = _OPEN_ENDED.search(before.text[-80:]) and paragraph.text[0].isalnum()
            writer.separate("; " if are_items else " ")
            writer.copy(paragraph)
        writer.separate(
            after_label(cell.text) if is_pair or cell.text[-1] == ":" else BETWEEN_CELLS
        )
    writer.end()
