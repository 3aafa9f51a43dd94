"""What every format is read into: paragraphs that know where in their file they stand."""

from bisect import bisect_right
from operator import itemgetter
from typing import NamedTuple

from reader_core.errors import InputError
from reader_core.text.opening import LONGEST_TEXT
from reader_core.text.tokens import is_blank

Places = list[tuple[int, int]]  # from each offset on, the number of the page, line or paragraph

BETWEEN_CELLS = " | "


class Paragraph(NamedTuple):
    text: str  # on one line, with single spaces
    places: Places
    is_heading: bool


def place_at(places: Places, offset: int) -> int:
    return places[bisect_right(places, offset, key=itemgetter(0)) - 1][1]


class Writer:
    """Collects a file's text piece by piece."""

    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self.warnings: list[str] = []
        self._pieces: list[str] = []
        self._places: Places = []
        self._length, self._total, self._gap = 0, 0, ""

    def add(self, text: str, place: int) -> None:
        if text[:1].isspace():
            self.separate(" ")
        if not (words := " ".join(text.split())):
            return
        gap = self._gap if self._length else ""
        if not self._places or self._places[-1][1] != place:
            self._places.append((self._length + len(gap), place))
        self._pieces.append(gap + words)
        self._length += len(gap) + len(words)
        self._gap = " " * text[-1].isspace()
        if self._total + self._length > LONGEST_TEXT:
            raise InputError(f"over the limit of {LONGEST_TEXT:,} characters")

    def separate(self, gap: str) -> None:
        """Put `gap` before the next piece, if the paragraph goes on."""
        self._gap = max(self._gap, gap, key=len)

    def end(self, is_heading: bool = False) -> None:
        if self._pieces and not is_blank(text := "".join(self._pieces)):
            self.paragraphs.append(Paragraph(text, self._places, is_heading))
        self._total += self._length
        self._pieces, self._places, self._length, self._gap = [], [], 0, ""
