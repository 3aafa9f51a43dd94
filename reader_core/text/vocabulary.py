"""The words that a model has vectors for."""

import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

from reader_core.errors import InputError

UNKNOWN = 0

_PLAIN_PUNCTUATION = str.maketrans("‘’‚“”„«»‐‑‒–—―−", '\'\'\'"""""-------')


def spellings(word: str) -> Iterator[str]:
    """The forms to look a word up by, best first."""
    yield word
    yield word.lower()
    if not word.isascii():
        letters = unicodedata.normalize("NFKD", word.translate(_PLAIN_PUNCTUATION))
        composed = unicodedata.normalize("NFC", letters)
        unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
        yield from (composed, composed.lower(), unaccented, unaccented.lower())


class Vocabulary:
    """Numbers its words from 1. Every other word is `UNKNOWN`."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = tuple(words)
        self._ids = {word: number for number, word in enumerate(self.words, start=1)}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def id(self, word: str, exact: bool = False) -> int:
        for spelling in [word] if exact else spellings(word):
            if spelling in self._ids:
                return self._ids[spelling]
        return UNKNOWN

    def ids(self, words: Iterable[str], exact: bool = False) -> np.ndarray:
        return np.fromiter((self.id(word, exact) for word in words), np.int32)


class MissingVocabulary(Vocabulary):
    """That of a model which was made without its words. Taking them all for unknown would give
    wrong answers in silence."""

    def id(self, word: str, exact: bool = False) -> int:
        raise InputError("this model has no vocabulary, so it can't read text: load a saved one")
