"""Words joined into spans: a line of a column, or of a table's cell."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reader_formats import notation
from reader_formats.paragraphs import BETWEEN_CELLS
from reader_formats.pdf.drawing import WIDEST_SPACE, Word

_BULLETS = "•◦▪‣●○■□–-*·o☐☒"
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,3}[A-Z]?|[a-zA-Z]|[ivx]+)[.)]|\d+(?:\.\d+)+\.?")


class Span(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    order: int  # in which the page draws it


Line = list[Span]  # those at one height, from the left


def spans_of(words: list[Word], page: int) -> Iterator[Span]:
    run: list[Word] = []
    opens_line = True
    for order, word in enumerate(words):
        if run:
            last, size = run[-1], max(run[-1].size, word.size)
            is_level = min(abs(word.baseline - end.baseline) for end in (run[0], last)) < 0.6 * size
            gap = _gap(last, word) / size
            # An item's bullet or number is not a column of its own.
            is_item = (
                len(run) == 1
                and gap < 4
                and not word.text[0].isdigit()
                and (last.text in _BULLETS or (opens_line and _ITEM_NUMBER.fullmatch(last.text)))
            )
            if not is_level or (gap > WIDEST_SPACE and not is_item):
                yield _span(run, page, order)
                run, opens_line = [], not is_level
        run.append(word)
    if run:
        yield _span(run, page, len(words))


def lines_of(spans: Iterable[Span]) -> list[Line]:
    """From the top."""
    lines: list[Line] = []
    for span in sorted(spans, key=lambda span: -span.baseline):
        if not lines or lines[-1][0].baseline - span.baseline > 0.4 * span.size:
            lines.append([])
        lines[-1].append(span)
    return [sorted(line, key=lambda span: span.left) for line in lines]


def joined(line: Line) -> Span:
    pieces = [line[0].text]
    for before, span in itertools.pairwise(line):
        is_far = span.left - before.right > 2.5 * span.size and not before.text.endswith(":")
        are_numbers = (before.text[-1] + span.text[0]).isdecimal()
        pieces += BETWEEN_CELLS if is_far or are_numbers else " ", span.text
    longest = max(line, key=lambda span: len(span.text))
    return longest._replace(text="".join(pieces), left=line[0].left, right=line[-1].right)


def _gap(one: Word, other: Word) -> float:
    return max(other.left - one.right, one.left - other.right)


def _span(words: list[Word], page: int, order: int) -> Span:
    largest = max(word.size for word in words)
    usual = [word for word in words if word.size > 0.85 * largest]
    if len(words) > 6 * len(usual):  # a large initial, or sign
        usual = words
    main = sorted(usual, key=lambda word: word.baseline)[(len(usual) - 1) // 2]
    left, right = min(word.left for word in words), max(word.right for word in words)
    is_bold = all(word.is_bold for word in usual)
    text = " ".join(notation.spelled(_runs(words, main)).split()) or words[0].text
    return Span(text, page, left, right, main.baseline, main.size, is_bold, order)


def _runs(words: list[Word], main: Word) -> Iterator[tuple[str, int]]:
    """The words and the gaps between them, each with 1 if it is raised and -1 if it is lowered."""
    last_shift = 0
    for last, word in itertools.pairwise([words[0], *words]):
        rise, is_small = (word.baseline - main.baseline) / main.size, word.size < 0.9 * main.size
        shift = 1 if rise > (0.15 if is_small else 0.28) else -1 if is_small and rise < -0.08 else 0
        is_centred = abs(last.left + last.right - word.left - word.right) < 0.5
        if shift < 0 < last_shift and is_centred and (last.text + word.text).isdigit():
            yield "/", 0  # a fraction's bar is a stroke, and no character
        elif _gap(last, word) > 0.15 * main.size or (word.follows_space and not shift):
            yield " ", shift if shift == last_shift else 0
        yield word.text, shift
        last_shift = shift
