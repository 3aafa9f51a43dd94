"""Where an example's answer really is in its context."""

import re
import unicodedata
from collections.abc import Callable
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from carc_reader.examples import Example
from reader_core.text.tokens import as_given, is_blank, visible

# Kana and Han are written without spaces, so a word can end after any one of them.
_LETTER = r"[^\W\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
_INSIDE_A_WORD = re.compile(_LETTER * 2)
_PIECE = re.compile(
    rf"n['’]t\b|(?P<digits>\d+)|(?P<letters>(?:(?!n['’]t\b|[\d_]){_LETTER})+)"
    r"|``|''|-[LR][RSC]B-|-{2,3}|\.\.\.|\S"
)
# The spellings of one mark, with those of the Penn Treebank's tokeniser.
_SPELLINGS = (
    "\" “ ” `` ''|' ‘ ’|n't n’t|- ‐ ‑ – — − -- ---|... …|"
    "( -LRB-|) -RRB-|[ -LSB-|] -RSB-|{ -LCB-|} -RCB-"
)
_ALIKE = {
    spelling: f"(?:{'|'.join(map(re.escape, sorted(alike, key=len, reverse=True)))})"
    for alike in map(str.split, _SPELLINGS.split("|"))
    for spelling in alike
}
_SPLIT_WORDS = {("can", "not"), ("gon", "na"), ("wan", "na"), ("got", "ta")}


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


# The ways in which labelling tools measure the text before an answer.
_COUNTINGS: list[Callable[[str], int]] = [
    _utf16_units,
    lambda text: len(text.encode("utf-8", "surrogatepass")),
    lambda text: len(text) - text.count("\r\n"),
    lambda text: _utf16_units(text) - text.count("\r\n"),
    lambda text: len(text) + text.count("\n") - text.count("\r\n"),
    lambda text: len(re.sub(r"\s+", " ", text)),
    lambda text: len(unicodedata.normalize("NFC", text)),
    lambda text: len(unicodedata.normalize("NFD", text)),
    lambda text: len(visible(text)),
]


class Location(NamedTuple):
    """`context[start:end]` is the answer. It is `repaired` if we had to search for it, and a
    `guess` if another occurrence may have been meant."""

    start: int
    end: int
    repaired: bool
    guess: bool = False


def locate_answer(example: Example) -> Location | None:
    """Find the first of the example's answers that occurs in its context."""
    for answer, start in zip_longest(example.answers, example.starts):
        if not is_blank(answer or "") and (location := _locate(example.context, answer, start)):
            return location
    return None


def _locate(context: str, answer: str, start: int | None) -> Location | None:
    """A right start is kept. A wrong one moves to the occurrence that it names in another way of
    counting, or else to the nearest. Whole words come first, so "1" is not found in "1914"."""
    if start is not None and start >= 0 and context.startswith(answer, start):
        return Location(start, start + len(answer), repaired=False)
    spans = _occurrences(context, answer, _as_written)
    spans = (
        _whole_words(context, spans)
        or _whole_words(context, _occurrences(context, answer, _as_retyped))
        or spans
    )
    if len(spans) > 1 and start is not None:
        spans = _named_by(start, context, spans) or spans
    if not spans:
        return None
    first, last = min(spans, key=lambda span: abs(span[0] - (start or 0)))
    return Location(first, last, repaired=True, guess=len(spans) > 1)


def _occurrences(context: str, answer: str, spelling: Callable[[str], str]) -> list[list[int]]:
    """Whatever the invisible characters and the composition of accents."""
    answer = visible(answer)
    forms = dict.fromkeys([answer, *(unicodedata.normalize(to, answer) for to in ("NFC", "NFD"))])
    pattern = "|".join(map(spelling, forms))
    spans = [match.span() for match in re.finditer(pattern, visible(context))]
    return as_given(context, np.array(spans)).tolist() if spans else []


def _as_written(answer: str) -> str:
    return r"\s+".join(map(re.escape, answer.split()))


def _as_retyped(answer: str) -> str:
    """A pattern for an answer that went through a tokeniser or a keyboard: `long - term`,
    `do n't`, `10 km`, straight quotes for curly ones. Only two words, or two numbers, need a space
    between them."""
    pattern, kind_before, before = "", None, ""
    for piece in _PIECE.finditer(answer):
        kind, text = piece.lastgroup, piece[0]
        is_apart = kind and kind == kind_before and (before.lower(), text) not in _SPLIT_WORDS
        gap = r"\s+" if is_apart else r"\s*" if pattern else ""
        pattern += gap + _ALIKE.get(text, re.escape(text))
        kind_before, before = kind, text
    return pattern or re.escape(answer)


def _named_by(start: int, context: str, spans: list[list[int]]) -> list[list[int]]:
    pieces = [context[a:b] for a, b in pairwise([0, *(span[0] for span in spans)])]
    countings = [accumulate(map(count, pieces)) for count in _COUNTINGS]
    trimmed = len(context) - len(context.lstrip())
    return [
        span
        for span, *counts in zip(spans, *countings, strict=True)
        if start in (*counts, span[0] + 1, span[0] - trimmed)  # from 1, or in a trimmed text
    ]


def _whole_words(context: str, spans: list[list[int]]) -> list[list[int]]:
    def splits_a_word(edge: int) -> bool:
        return edge > 0 and bool(_INSIDE_A_WORD.match(context, edge - 1))

    return [span for span in spans if not any(map(splits_a_word, span))]
