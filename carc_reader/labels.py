"""The labels in a table's rows, `Boat: Dunlin | Port: Kelmouth`, which are never an answer."""

import re
from collections.abc import Iterator

from reader_formats.paragraphs import BETWEEN_CELLS

Range = tuple[int, int]

_LINE = re.compile(r".+")
_LABEL = re.compile(r"(.{1,80}?)(?::|(?<=\?)) ")  # as `reader_formats.tables` writes one


def label_ranges(text: str) -> list[Range]:
    """Each label with what parts it from its value, and the header's cells that they repeat."""
    ranges, labels, bare_rows = [], set(), []
    for cells in rows_of(text):
        matches = [label for cell in cells if (label := _LABEL.match(text, *cell))]
        ranges += [label.span() for label in matches]
        labels |= {label[1] for label in matches}
        bare_rows += [] if matches else [cells]
    words = {word for label in labels for word in label.split()}  # a label may join two headers
    for cells in bare_rows:
        is_label = [words.issuperset(text[start:end].rstrip(":").split()) for start, end in cells]
        ranges += cells if 2 * sum(is_label) > len(cells) else []
    return ranges


def rows_of(text: str) -> Iterator[list[Range]]:
    """The cells of each line that has several."""
    for line in _LINE.finditer(text):
        start, cells = line.start(), []
        for cell in line[0].split(BETWEEN_CELLS):
            cells.append((start, start + len(cell)))
            start += len(cell) + len(BETWEEN_CELLS)
        if len(cells) > 1:
            yield cells


def labelled_cells(text: str, offset: int) -> Iterator[tuple[str, Range]]:
    """Each label of the row at `offset`, and where its value stands."""
    for cells in rows_of(text):
        if cells[0][0] <= offset < cells[-1][1]:
            for start, end in cells:
                if label := _LABEL.match(text, start, end):
                    yield label[1], (label.end(), end)


def without_label(labels: list[Range], start: int, end: int) -> Range:
    """What a span within one cell has of the cell's value, which may be nothing."""
    for first, last in labels:
        if first <= start < last:
            return min(last, end), end
    return start, end
