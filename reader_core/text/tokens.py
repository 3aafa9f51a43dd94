"""Tokens that are slices of the text, so an answer can be cut from it exactly as it was given."""

import itertools
import math
import re
from collections.abc import Iterable

import numpy as np
import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[^\W{UNSPACED}]"

# The first alternative that matches wins. The pieces are those that GloVe has vectors for.
PATTERN = "|".join(
    [
        r"(?:[A-Za-z]\.){2,}",  # U.S.
        r"\d+(?:[.,]\d+)+",  # 3.14 and 1,000
        rf"{_LETTER}+?(?=n['’]t\b)",  # the "ca" of "can't"
        r"(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b",
        rf"{_LETTER}+",
        r"\S",
    ]
)

# Soft hyphens, joiners, direction marks and the like, and control codes that are not spaces.
INVISIBLE = r"\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"
_INVISIBLE = regex.compile(f"[{INVISIBLE}]")
_VISIBLE = regex.compile(rf"[^\s{INVISIBLE}]")
# What shows as one character but has several code points, less any joiner at its end.
_CLUSTER = regex.compile(r"(?=.[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{RI}\p{GCB=V}])\X")
_JOINERS = "\u200c\u200d"

# A model's file brings its own pattern, so each piece of a text is matched under a time limit.
_PIECE = re.compile(r".{1,50000}\S{0,50000}", re.DOTALL)
_SECONDS_A_PIECE = 30


def token_spans(text: str, pattern: str = PATTERN, most: float = math.inf) -> np.ndarray:
    """(tokens, 2): where each token starts and ends, in code points.

    The tokens are those of the `visible` text, and none begins or ends inside a character. It
    stops soon after `most` tokens, so that a text over a limit is refused at once.
    """
    spans = as_given(text, matches(visible(text), pattern, most))
    return spans if text.isascii() or len(spans) > most else _whole_characters(text, spans)


def as_given(text: str, spans: np.ndarray) -> np.ndarray:
    """Spans of the `visible` text, as spans of the text itself."""
    hidden = np.fromiter((match.start() for match in _INVISIBLE.finditer(text)), np.int32)
    places = hidden - np.arange(len(hidden))  # in the visible text
    spans[:, 0] += places.searchsorted(spans[:, 0], side="right")
    spans[:, 1] += places.searchsorted(spans[:, 1], side="left")
    return spans


def matches(text: str, pattern: str, most: float = math.inf) -> np.ndarray:
    """(matches, 2), with no regard to how the text shows."""
    compiled = regex.compile(pattern, regex.MULTILINE | regex.DOTALL)
    pieces = [np.empty((0, 2), np.int32)]
    for piece in _PIECE.finditer(text):
        in_piece = compiled.finditer(piece[0], timeout=_SECONDS_A_PIECE)
        pieces.append(_array(match.span() for match in in_piece) + piece.start())
        if (most := most - len(pieces[-1])) < 0:
            break
    return np.concatenate(pieces)


def visible(text: str) -> str:
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub("", text)


def is_blank(text: str) -> bool:
    return not _VISIBLE.search(text)


def _whole_characters(text: str, spans: np.ndarray) -> np.ndarray:
    """Widen the tokens to the clusters that they cut, and join those that then overlap."""
    clusters = _array(
        (match.start(), match.start() + len(match[0].rstrip(_JOINERS)))
        for match in _CLUSTER.finditer(text)
    )
    if not len(clusters) or not len(spans):
        return spans
    for side in (0, 1):
        edges = spans[:, side]
        around = clusters[(clusters[:, 0].searchsorted(edges) - 1).clip(0)]
        spans[:, side] = np.where(
            (around[:, 0] < edges) & (edges < around[:, 1]), around[:, side], edges
        )
    apart = spans[1:, 0] >= spans[:-1, 1]
    return np.stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]], axis=1)


def _array(spans: Iterable[tuple[int, int]]) -> np.ndarray:
    return np.fromiter(itertools.chain.from_iterable(spans), np.int32).reshape(-1, 2)
