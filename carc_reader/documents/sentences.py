"""How well each passage's best sentence matches a question, which BM25 on passages can't tell."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

from carc_reader.documents.passages import sentences_of
from carc_reader.documents.terms import words_of
from carc_reader.matching import PAIR_WEIGHT
from carc_reader.stop_words import telling

_STEM_CHARS = 5

Term = tuple[str, ...]


def best_sentence_scores(question: str, passages: Sequence[str]) -> list[float]:
    """A shared term counts by its rarity among these passages' sentences."""
    words = words_of(question)
    asked = _singles(telling(words)) | _pairs(words)
    shared = [
        [asked & (_singles(own) | _pairs(own)) for own in map(words_of, sentences_of(passage))]
        for passage in passages
    ]
    total = sum(map(len, shared))
    counts = Counter(term for sentences in shared for terms in sentences for term in terms)
    worth = {
        term: math.log((total + 1) / (count + 0.5)) * (PAIR_WEIGHT if len(term) > 1 else 1)
        for term, count in counts.items()
    }
    # An exact sum, since a set's order differs from one process to the next.
    return [max(math.fsum(worth[term] for term in terms) for terms in own) for own in shared]


def _singles(words: list[str]) -> set[Term]:
    return {(word[:_STEM_CHARS],) for word in words}


def _pairs(words: list[str]) -> set[Term]:
    return set(itertools.pairwise(word[:_STEM_CHARS] for word in words))
