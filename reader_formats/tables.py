"""A table of any format as paragraphs: a row each, whose cells are named by their headers."""

import re
from typing import NamedTuple

from reader_formats.paragraphs import BETWEEN_CELLS, Paragraph, Writer

_LONGEST_LABEL, _LONGEST_CELL = 80, 1_000  # characters
_WIDEST = 200  # columns that a merged cell is followed through
_NUMBER = re.compile(r"(?:[A-Z]{3} ?)?\W*\d")  # as a value begins, and no name of a column
_YEAR = re.compile(r"(?:19|20)\d\d(?: [^\W\d]+)*")


class Cell(NamedTuple):
    paragraphs: list[Paragraph]
    is_header: bool = False
    width: int = 1
    height: int = 1

    @property
    def text(self) -> str:
        return " ".join(each.text for each in self.paragraphs)


Row = dict[int, Cell]  # the filled cells, by their first column
Labels = dict[int, str]


def cell_of(text: str, place: int, is_header: bool = False) -> Cell:
    words = " ".join(text.split())
    return Cell([Paragraph(words, [(0, place)], False)] if words else [], is_header)


def write_table(writer: Writer, cells: list[list[Cell]]) -> None:
    rows = _placed(cells)
    first = _header_of(rows)
    labels, is_in_header = Labels(), False
    for row in rows:
        if (len(row) == 1 and row is not first) or any(map(_holds_a_page, row.values())):
            for paragraph in (each for cell in row.values() for each in cell.paragraphs):
                writer.copy(paragraph)
                writer.end(paragraph.is_heading)
            continue
        # Further down, a row of totals is often marked as a header too.
        is_header = row is first or (_is_marked(row) and (is_in_header or names_columns(row, {})))
        if is_header:
            labels = _labels(row, labels if is_in_header else {})
        _write_row(writer, row, {} if is_header else labels)
        is_in_header = is_header


def after_label(label: str) -> str:
    return " " if label.endswith((":", "?")) else ": "


def _placed(cells: list[list[Cell]]) -> list[Row]:
    """A cell that spans rows stands in each of them."""
    rows, tall = [], dict[int, Cell]()
    for own in cells:
        row, column = dict(tall), 0
        for cell in own:
            while column in row:
                column += row[column].width
            row[column] = cell
        tall = {
            at: cell._replace(height=cell.height - 1)
            for at, cell in row.items()
            if cell.height > 1 and at < _WIDEST and not _holds_a_page(cell)
        }
        if any(cell.paragraphs for cell in own):
            rows.append({at: row[at] for at in sorted(row) if row[at].paragraphs})
    return rows


def _holds_a_page(cell: Cell) -> bool:
    """Whether the table only lays out what the cell holds."""
    return len(cell.paragraphs) > 1 and (
        len(cell.text) > _LONGEST_CELL
        or any(each.is_heading or BETWEEN_CELLS in each.text for each in cell.paragraphs)
    )


def _is_marked(row: Row) -> bool:
    return set(row) != {0} and all(cell.is_header for cell in row.values())


def _header_of(rows: list[Row]) -> Row | None:
    """The first row that is marked as one, or else the first wide one if it looks like one."""
    width = max(map(len, rows), default=0)
    for at, row in enumerate(rows[:-1]):
        if _is_marked(row):
            return row
        if len(row) > max(1, 0.6 * width):
            below = rows[at + 1 : at + 20]
            is_plain = not any(x.is_header or x.text.endswith(":") for x in row.values())
            # Two columns are as often names and their values, unless one is all numbers.
            is_grid = width > 2 or (
                len(below) > 1 and any(all(_is_number(x.get(at)) for x in below) for at in row)
            )
            return row if is_plain and is_grid and names_columns(row, below[0]) else None
    return None


def _is_number(cell: Cell | None) -> bool:
    return bool(cell and _NUMBER.match(cell.text))


def names_columns(row: Row, below: Row) -> bool:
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
        for paragraph in cell.paragraphs:
            if paragraph is not cell.paragraphs[0]:
                is_item = writer.latest()[-1:].isalnum() and paragraph.text[0].isalnum()
                writer.separate("; " if is_item else " ")
            writer.copy(paragraph)
        writer.separate(
            after_label(cell.text) if is_pair or cell.text[-1] == ":" else BETWEEN_CELLS
        )
    writer.end()
