"""Text and questions as SQLite's FTS5 is given them."""

import itertools

import regex

from reader_core.text.tokens import UNSPACED, visible

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_COMMON = """
    a about after an and any are as at be been before being by can could did do does during for from
    had has have he her his how i if in into is it its many me much my of on or our s she should
    that the their them there these they this to was we were what when where which who whom whose
    why will with would you your
"""
_STOP_WORDS = frozenset(_COMMON.split())
_MOST_WORDS = 64


def searchable(text: str) -> str:
    """FTS5 would split a word at a soft hyphen, and take a Chinese sentence for one word."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", visible(text))


def words_of(text: str) -> list[str]:
    return _WORD.findall(searchable(text).lower())


def telling(words: list[str]) -> list[str]:
    """Without the commonest, unless it has no others."""
    return [word for word in words if word not in _STOP_WORDS] or words


def query_for(question: str) -> str:
    """Any of its words, or pairs of neighbours. All are quoted, so none is taken for syntax."""
    words = words_of(question)
    pairs = [" ".join(pair) for pair in itertools.pairwise(words) if _STOP_WORDS.isdisjoint(pair)]
    terms = [*dict.fromkeys(telling(words))][:_MOST_WORDS] + [*dict.fromkeys(pairs)][:_MOST_WORDS]
    return " OR ".join(f'"{term}"' for term in terms)
