"""Tokens that are slices of the text, so an answer can be cut from it exactly as it was given."""

import functools
import itertools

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


def token_spans(text: str, pattern: str = PATTERN) -> np.ndarray:
    """(tokens, 2): where each token starts and ends, in code points."""
    edges = itertools.chain.from_iterable(_tokenizer(pattern).span_tokenize(text))
    return np.fromiter(edges, np.int32).reshape(-1, 2)


@functools.cache
def _tokenizer(pattern: str) -> RegexpTokenizer:
    return RegexpTokenizer(pattern)
