"""The paragraphs of plain text, whether it is wrapped or has a paragraph to a line."""

import itertools
import re

from reader_formats.paragraphs import Writer
from reader_formats.tables import Cell, cell_of, write_table

BULLET = re.compile(r"\s*(?:[-*•◦▪‣]|\d{1,2}[.)])\s")

_LINE_END = re.compile(r"\r\n?|\n")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # in a terminal's log
_BETWEEN_CELLS = re.compile(r" ?[|│\t] *|(?<![.!? ])  +|   +")
_RULE = re.compile(r"[-=+|:─┼\s]+")
_WIDEST_WRAP = 200  # characters
_FULL = 0.6  # of its block's width, which a line that was wrapped has at least


def write_plain(writer: Writer, text: str, first_line: int = 1) -> None:
    numbered = enumerate(_LINE_END.split(_COLOUR.sub("", text)), start=first_line)
    for is_filled, group in itertools.groupby(numbered, key=lambda line: bool(line[1].strip())):
        if not is_filled:
            continue
        block, previous = list(group), ""
        if rows := _table(block):
            write_table(writer, rows)
            continue
        width = max(len(line) for _, line in block)
        for number, line in block:
            was_wrapped = width <= _WIDEST_WRAP and len(previous) >= _FULL * width
            if BULLET.match(line) or not (was_wrapped or line.lstrip()[0].islower()):
                writer.end()
            writer.add(line + " ", number)
            previous = line
        writer.end()


def _table(block: list[tuple[int, str]]) -> list[list[Cell]]:
    """The rows, if tabs, bars or wide gaps part three or more lines into equally many cells."""
    rows: list[list[Cell]] = []
    for number, line in block if len(block) > 2 else ():
        if _RULE.fullmatch(line):
            if len(rows) == 1:
                rows[0] = [cell._replace(is_header=True) for cell in rows[0]]
            continue
        cells = _BETWEEN_CELLS.split(line.strip().strip("|│"))
        if len(cells) < 2 or BULLET.match(line) or (rows and len(cells) != len(rows[0])):
            return []
        rows.append([cell_of(text, number) for text in cells])
    return rows
