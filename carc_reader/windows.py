"""Cutting a long passage into windows, and guessing which of them holds the answer."""

from typing import NamedTuple

import numpy as np

from carc_reader.batches import Batcher
from carc_reader.protocols import TextSettings

SATURATION = 1.2  # BM25's usual k1
# Chosen on SQuAD's training articles: how sharply a lower score discounts a window, and how many
# times shorter than a window the stretches are that stand for sentences.
SHARPNESS = 0.4
STRETCHES = 8


class Windows(NamedTuple):
    """Likeliest first. The first weight is 1, and a span's score is multiplied by its window's."""

    ranges: np.ndarray  # (windows, 2)
    weights: np.ndarray  # (windows,)


class WindowRanker:
    def __init__(self, batcher: Batcher, settings: TextSettings) -> None:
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
        return Windows(start + index.windows[order], weights)

    def _terms(self, start: int, stop: int) -> np.ndarray:
        return self.batcher.stems[self.batcher.corpus.tokens[start:stop] + 1]


class _Index:
    """Where each term occurs in one passage."""

    def __init__(self, terms: np.ndarray, width: int) -> None:
        self.positions = np.argsort(terms, kind="stable")
        self.sorted_terms = terms[self.positions]
        self.windows = _overlapping(len(terms), width)
        self.stretches = _overlapping(len(terms), max(2, width // STRETCHES))
        first = self.stretches[:, 0].searchsorted(self.windows[:, 0])
        last = self.stretches[:, 1].searchsorted(self.windows[:, 1], side="right") - 1
        self.inside = np.minimum(
            first[:, None] + np.arange((last - first).max() + 1), last[:, None]
        )

    def match(self, question: np.ndarray) -> np.ndarray:
        """Each window's score, plus that of the best stretch inside it."""
        terms = np.unique(question)
        edges = (self.sorted_terms.searchsorted(terms, side) for side in ("left", "right"))
        places = [self.positions[first:stop] for first, stop in zip(*edges, strict=True)]
        return _bm25(places, self.windows) + _bm25(places, self.stretches)[self.inside].max(axis=1)


def _overlapping(length: int, width: int) -> np.ndarray:
    """Ranges of one width that overlap by half, and cover `length`."""
    starts = np.append(np.arange(0, length - width, width // 2), length - width)
    return np.stack([starts, starts + width], axis=1)


def _bm25(places: list[np.ndarray], ranges: np.ndarray) -> np.ndarray:
    """Each range's score for terms at these places. Ranges of one width need no length norm."""
    scores = np.zeros(len(ranges))
    for positions in places:
        before, through = positions.searchsorted(ranges.T)
        counts = through - before
        rarity = np.log((len(ranges) + 1) / (np.count_nonzero(counts) + 0.5))
        scores += rarity * counts * (SATURATION + 1) / (counts + SATURATION)
    return scores
