"""Text and questions as SQLite's FTS5 is given them."""

import itertools

import regex

from carc_reader.stop_words import STOP_WORDS, telling
from reader_core.text.tokens import UNSPACED, visible

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_MOST_WORDS = 64


def searchable(text: str) -> str:
    """FTS5 would split a word at a soft hyphen, and take a Chinese sentence for one word."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", visible(text))


def words_of(text: str) -> list[str]:
    return _WORD.findall(searchable(text).lower())


def query_for(question: str) -> str:
    """Any of its words, or pairs of neighbours. All are quoted, so none is taken for syntax."""
    words = words_of(question)
    pairs = [" ".join(pair) for pair in itertools.pairwise(words) if STOP_WORDS.isdisjoint(pair)]
    terms = [*dict.fromkeys(telling(words))][:_MOST_WORDS] + [*dict.fromkeys(pairs)][:_MOST_WORDS]
    return " OR ".join(f'"{term}"' for term in terms)
