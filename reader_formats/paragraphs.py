"""What every format is read into: paragraphs that know where in their file they stand."""

import itertools
import re
from bisect import bisect_right
from operator import itemgetter
from typing import NamedTuple

from reader_core.errors import InputError
from reader_core.files.opening import LONGEST_TEXT
from reader_core.text.tokens import is_blank

Places = list[tuple[int, int]]  # from each offset on, the number of the page, line or paragraph

BETWEEN_CELLS = " | "
PAGE_NUMBER = re.compile(
    r"(?i)[-–—(\[ ]*(?:page )?(\d{1,6}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–—)\] ]*"
)


class Paragraph(NamedTuple):
    text: str  # on one line, with single spaces
    places: Places
    is_heading: bool


def place_at(places: Places, offset: int) -> int:
    return places[bisect_right(places, offset, key=itemgetter(0)) - 1][1]


def require_length(characters: int) -> None:
    if characters > LONGEST_TEXT:
        raise InputError(f"over the limit of {LONGEST_TEXT:,} characters")


class Writer:
    """Collects a file's text piece by piece."""

    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self.warnings: list[str] = []
        self.asides: list[Paragraph] = []  # which wait for the unfinished paragraph's end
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
        self._gap = " " if text[-1].isspace() else ""
        require_length(self._total + self._length)

    def end_line(self) -> None:
        """A line of the source ends, which in running text is only a space."""
        self.separate(" ")

    def copy(self, paragraph: Paragraph) -> None:
        """Add a paragraph's text, with its places."""
        text, places, _ = paragraph
        for (start, place), (stop, _) in itertools.pairwise([*places, (len(text), 0)]):
            self.add(text[start:stop], place)

    def latest(self) -> str:
        """How the unfinished paragraph ends."""
        ending = "".join(piece[-20:] for piece in self._pieces[-3:])
        return ending + self._gap if self._length else ""

    def separate(self, gap: str) -> None:
        """Put `gap` before the next piece, if the paragraph goes on."""
        self._gap = max(self._gap, gap, key=len)

    def end(self, is_heading: bool = False) -> None:
        if self._pieces and not is_blank(text := "".join(self._pieces)):
            self.paragraphs.append(Paragraph(text, self._places, is_heading))
        if self.asides:
            self._total += sum(len(aside.text) for aside in self.asides)
            self.paragraphs += self.asides
            self.asides = []
        self._total += self._length
        self._pieces, self._places, self._length, self._gap = [], [], 0, ""

    def take(self, start: int) -> list[Paragraph]:
        """Take back the paragraphs from this one on, to write them in another way."""
        self.end()
        taken, self.paragraphs[start:] = self.paragraphs[start:], []
        self._total -= sum(len(paragraph.text) for paragraph in taken)
        return taken

    def warn_of_pictures(self, unit: str, numbers: list[int]) -> None:
        """Name the pages or slides whose text, if they show any, can't be read."""
        runs = itertools.groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
        spans = ([number for _, number in run] for _, run in runs)
        if named := [f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans]:
            where = (f"{unit}s " if len(numbers) > 1 else f"{unit} ") + ", ".join(named)
            self.warnings.append(
                f"little or no text can be read on {where}; a scan needs OCR first"
            )


class Verbatim(Writer):
    """Keeps the spaces and lines of preformatted text."""

    def __init__(self) -> None:
        super().__init__()
        self.first_place = 0

    def add(self, text: str, place: int) -> None:
        self._pieces.append(text)
        self._length, self.first_place = 1, self.first_place or place

    def separate(self, gap: str) -> None:
        self._pieces += [gap] if self.latest()[-1:].strip() else []

    def end_line(self) -> None:
        self._pieces += ["\n"] if self._pieces else []

    def end(self, is_heading: bool = False) -> None:
        if self._pieces[-1:] != ["\n"]:
            self.end_line()

    def text(self) -> str:
        return "".join(self._pieces)
