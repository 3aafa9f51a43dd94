"""Cutting a long passage into windows, and guessing which of them holds the answer."""

from typing import NamedTuple

import numpy as np

from carc_tf.batches import Batcher
from carc_tf.settings import Settings

# BM25's saturation, and how sharply its score discounts a window. Chosen on training articles.
SATURATION = 0.5
SHARPNESS = 0.7


class Windows(NamedTuple):
    """Likeliest first. The first weight is 1, and a span's score is multiplied by its window's."""

    ranges: np.ndarray  # (windows, 2)
    weights: np.ndarray  # (windows,)


class WindowRanker:
    def __init__(self, batcher: Batcher, settings: Settings) -> None:
        self.batcher, self.settings = batcher, settings
        self._indexes: dict[int, _Index] = {}

    def windows(self, example: int) -> Windows:
        corpus = self.batcher.corpus
        start, stop = corpus.passages[example]
        if stop - start <= max(self.settings.whole_passage_tokens, self.settings.window_tokens):
            return Windows(corpus.passages[example : example + 1], np.ones(1))
        if start not in self._indexes:
            self._indexes[start] = _Index(self._terms(start, stop), self.settings.window_tokens)
        index = self._indexes[start]
        scores = index.match(self._terms(*corpus.questions[example]))
        order = np.argsort(-scores, kind="stable")
        weights = np.exp(SHARPNESS * (scores[order] - scores.max()))
        return Windows(start + index.ranges[order], weights)

    def _terms(self, start: int, stop: int) -> np.ndarray:
        return self.batcher.stems[self.batcher.corpus.tokens[start:stop] + 1]


class _Index:
    """Where each term occurs in one passage, whose windows overlap by half."""

    def __init__(self, terms: np.ndarray, width: int) -> None:
        last = len(terms) - width
        starts = np.append(np.arange(0, last, width // 2), last)
        self.ranges = np.stack([starts, starts + width], axis=1)
        self.positions = np.argsort(terms, kind="stable")
        self.sorted_terms = terms[self.positions]

    def match(self, question: np.ndarray) -> np.ndarray:
        """Each window's BM25 score. Windows are of one length, so it needs no length norm."""
        scores = np.zeros(len(self.ranges))
        for term in np.unique(question):
            first, stop = (self.sorted_terms.searchsorted(term, side) for side in ("left", "right"))
            before, through = self.positions[first:stop].searchsorted(self.ranges.T)
            counts = through - before
            rarity = np.log((len(scores) + 1) / (np.count_nonzero(counts) + 0.5))
            scores += rarity * counts * (SATURATION + 1) / (counts + SATURATION)
        return scores
