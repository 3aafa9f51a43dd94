"""Tokens that are slices of the text, so an answer can be cut from it exactly as it was given."""

import functools
import itertools
import re

import numpy as np
from nltk.tokenize import RegexpTokenizer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[^\W{_UNSPACED}]"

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

# NLTK gives up on a text after five seconds, so a long one goes in pieces that end at a space.
_PIECE = re.compile(r".{1,50000}\S{0,50000}", re.DOTALL)


def token_spans(text: str, pattern: str = PATTERN) -> np.ndarray:
    """(tokens, 2): where each token starts and ends, in code points."""
    pieces = [np.empty(0, np.int32)]
    for piece in _PIECE.finditer(text):
        edges = itertools.chain.from_iterable(_tokenizer(pattern).span_tokenize(piece[0]))
        pieces.append(np.fromiter(edges, np.int32) + piece.start())
    return np.concatenate(pieces).reshape(-1, 2)


@functools.cache
def _tokenizer(pattern: str) -> RegexpTokenizer:
    return RegexpTokenizer(pattern)
