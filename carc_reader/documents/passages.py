"""Paragraphs joined or cut into passages of a size to search and read, and their sentences."""

import itertools
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from carc_reader.raised import RAISED_DIGITS
from reader_formats.paragraphs import PAGE_NUMBER, Paragraph, Places, place_at

PARAGRAPH_BREAK = "\n\n"
SECTION_NUMBER = (
    r"(?:(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.?|(?:\d{1,3}|[IVX]{1,5})\.)"  # 4.2, 7. or IV.
)

# In characters. A paragraph that is short, or follows a short one, joins it up to USUAL.
SHORT, USUAL, LONGEST = 250, 1_000, 1_600

_ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|St|Mt|No|Gen|Rev|Fig|vs|cf|ca|c|v|e\\.g|i\\.e"
_MARK = rf"\[\w+\]|\^\w|[{RAISED_DIGITS}](?:(?:, ?|⁻)(?=[{RAISED_DIGITS}]))?"  # of a note
_SENTENCE_END = re.compile(
    rf"""[.!?]["'”’)\]]{{0,3}}(?:{_MARK})*+ (?=["'“‘(\[]?[^\Wa-z])|[。！？]|\n\n"""
)
_ABBREVIATED = re.compile(rf"\b(?:[A-Z]|{_ABBREVIATIONS})$")
_NUMBERED = re.compile(rf"^{SECTION_NUMBER}\Z", re.MULTILINE)


class Passage(NamedTuple):
    text: str  # with PARAGRAPH_BREAK between its paragraphs
    places: Places
    headings: list[int]  # where those in it start
    heading: str = ""  # the latest one before it


def passages_of(paragraphs: Iterable[Paragraph]) -> Iterator[Passage]:
    passage, heading, has_body = None, "", False
    pieces = (piece for paragraph in paragraphs for piece in _pieces(paragraph))
    for text, places, is_heading in pieces:
        if passage and _joins(len(passage.text), has_body, len(text), is_heading):
            before = passage.text + PARAGRAPH_BREAK
            moved = [(offset + len(before), place) for offset, place in places]
            headings = [*passage.headings, len(before)] if is_heading else passage.headings
            passage = Passage(before + text, passage.places + moved, headings, passage.heading)
        else:
            if passage:
                yield passage
            passage = Passage(text, places, *(([0], "") if is_heading else ([], heading)))
            has_body = False
        has_body |= not is_heading
        heading = text[:SHORT] if is_heading else heading
    if passage:
        yield passage


def without_page_numbers(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Of a file with pages: without the lone numbers that count up with most of them. A journal's
    begin anywhere, so the look of one does not tell it from a year or a sum."""

    def lead_of(paragraph: Paragraph) -> int | None:
        """How far its number is ahead of its page."""
        number = None if paragraph.is_heading else PAGE_NUMBER.fullmatch(paragraph.text)
        return int(number[1]) - paragraph.places[0][1] if number and number[1].isdigit() else None

    leads = list(map(lead_of, paragraphs))
    pages = len({page for paragraph in paragraphs for _, page in paragraph.places})
    counting = {lead for lead, count in Counter(leads).items() if count > max(2, pages / 2)} - {
        None
    }
    return [x for x, lead in zip(paragraphs, leads, strict=True) if lead not in counting]


def sentence_edges(text: str) -> list[int]:
    return [0, *_sentence_starts(text), len(text)]


def sentences_of(text: str) -> list[str]:
    return [text[a:b] for a, b in itertools.pairwise(sentence_edges(text))]


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The edges of the sentence, or sentences, that hold a span."""
    edges = sentence_edges(text)
    first, last = edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end)]
    return first, max(end, first + len(text[first:last].rstrip()))


def _joins(length: int, has_body: bool, added: int, is_heading: bool) -> bool:
    if not has_body:
        return length < SHORT
    return not is_heading and min(length, added) < SHORT and length + added <= USUAL


def _pieces(paragraph: Paragraph) -> Iterator[Paragraph]:
    """A long paragraph in nearly equal parts, cut between sentences if it has any."""
    text, places, is_heading = paragraph
    if len(text) <= LONGEST:
        yield paragraph
        return
    starts, start = list(_sentence_starts(text)), 0
    while left := len(text) - start:
        aim = start + math.ceil(left / math.ceil(left / LONGEST))
        stop = len(text)
        if left > LONGEST:
            near = starts[
                bisect_right(starts, start + SHORT) : bisect_right(starts, start + LONGEST)
            ]
            between_words = text.rfind(" ", start + SHORT, aim) + 1 or aim
            stop = min(near, key=lambda at: abs(at - aim), default=between_words)
        inner = (bisect_right(places, edge, key=itemgetter(0)) for edge in (start, stop - 1))
        later_places = [(offset - start, place) for offset, place in places[slice(*inner)]]
        yield Paragraph(
            text[start:stop].rstrip(), [(0, place_at(places, start)), *later_places], is_heading
        )
        start = stop


def _sentence_starts(text: str) -> Iterator[int]:
    for match in _SENTENCE_END.finditer(text):
        at = match.start()
        if match[0][0] != "." or not (
            _ABBREVIATED.search(text, max(at - 5, 0), at)
            or _NUMBERED.search(text, max(at - 15, 0), at + 1)
        ):
            yield match.end()
