"""The paragraphs of plain text, whether it is wrapped or has a paragraph to a line."""

import itertools
import re

from carc_reader.documents.formats.paragraphs import Writer

BULLET = re.compile(r"\s*(?:[-*•◦▪‣]|\d{1,2}[.)])\s")

_LINE_END = re.compile(r"\r\n?|\n")
_WIDEST_WRAP = 200  # characters
_FULL = 0.6  # of its block's width, which a line that was wrapped has at least


def write_plain(writer: Writer, text: str, first_line: int = 1) -> None:
    numbered = enumerate(_LINE_END.split(text), start=first_line)
    for is_filled, group in itertools.groupby(numbered, key=lambda line: bool(line[1].strip())):
        if not is_filled:
            continue
        block, previous = list(group), ""
        width = max(len(line) for _, line in block)
        for number, line in block:
            was_wrapped = width <= _WIDEST_WRAP and len(previous) >= _FULL * width
            if BULLET.match(line) or not (was_wrapped or line.lstrip()[0].islower()):
                writer.end()
            writer.add(line + " ", number)
            previous = line
        writer.end()
