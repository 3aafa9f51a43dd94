"""Cutting a long passage into windows, and guessing which of them holds the answer."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carc_reader.batches import Batcher
from carc_reader.corpus import Corpus, lengths_of
from carc_reader.examples import Example
from carc_reader.matching import PAIR_WEIGHT, term_scores
from carc_reader.protocols import TextSettings
from carc_reader.stop_words import telling

# Chosen on SQuAD's training articles: how sharply a lower score discounts a window, and how many
# times shorter than a window the stretches are that stand for sentences.
SHARPNESS, PARAGRAPH_SHARPNESS = 0.4, 0.15
STRETCHES = 8

_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")

Matches = list[tuple[np.ndarray, float]]  # each term's places in the passage, and its weight


class Windows(NamedTuple):
    """Likeliest first. The first weight is 1, and a span's score is multiplied by its window's."""

    ranges: np.ndarray  # (windows, 2)
    weights: np.ndarray  # (windows,)


class WindowRanker:
    """Windows of one width, ranked by the question's words."""

    sharpness = SHARPNESS

    def __init__(self, batcher: Batcher, settings: TextSettings) -> None:
        self.batcher, self.settings = batcher, settings
        self.stretch_tokens = max(2, settings.window_tokens // STRETCHES)
        self._indexes: dict[int, _Index] = {}

    def windows(self, example: int) -> Windows:
        corpus = self.batcher.corpus
        start, stop = corpus.passages[example]
        if stop - start <= max(self.settings.whole_passage_tokens, self.settings.window_tokens):
            return Windows(corpus.passages[example : example + 1], np.ones(1))
        if start not in self._indexes:
            self._indexes[start] = _Index(self._terms(start, stop), *self._cut(example))
        index = self._indexes[start]
        scores = index.scores(self._matches(example, index))
        order = np.argsort(-scores, kind="stable")
        weights = np.exp(self.sharpness * (scores[order] - scores.max()))
        return Windows(start + index.windows[order], weights)

    def _cut(self, example: int) -> tuple[np.ndarray, np.ndarray]:
        """The passage's windows and its stretches."""
        start, stop = self.batcher.corpus.passages[example]
        length, width = stop - start, self.settings.window_tokens
        return _overlapping(length, width), _overlapping(length, self.stretch_tokens)

    def _matches(self, example: int, index: "_Index") -> Matches:
        terms = self._terms(*self.batcher.corpus.questions[example])
        return [(index.places(term), 1.0) for term in np.unique(terms)]

    def _terms(self, start: int, stop: int) -> np.ndarray:
        return self.batcher.stems[self.batcher.corpus.tokens[start:stop] + 1]


class ParagraphRanker(WindowRanker):
    """For a model whose scores compare across passages: it reads paragraphs, and has more say."""

    sharpness = PARAGRAPH_SHARPNESS

    def __init__(
        self, batcher: Batcher, settings: TextSettings, examples: Sequence[Example]
    ) -> None:
        super().__init__(batcher, settings)
        self.examples = examples

    def _cut(self, example: int) -> tuple[np.ndarray, np.ndarray]:
        width, windows, stretches = self.settings.window_tokens, [], []
        for first, stop in itertools.pairwise(self._paragraph_edges(example)):
            length = stop - first
            windows.append(first + _overlapping(length, width if length > 1.5 * width else length))
            stretches.append(first + _overlapping(length, self.stretch_tokens))
        return np.concatenate(windows), np.concatenate(stretches)

    def _paragraph_edges(self, example: int) -> list[int]:
        """A paragraph that is as short as a heading joins the next."""
        corpus, edges, shortest = self.batcher.corpus, [0], 2 * self.stretch_tokens
        start, stop = corpus.passages[example].tolist()
        for token in paragraph_starts(corpus, example, self.examples[example].context).tolist():
            if edges[-1] + shortest <= token <= stop - start - shortest:
                edges.append(token)
        return [*edges, stop - start]

    def _matches(self, example: int, index: "_Index") -> Matches:
        corpus = self.batcher.corpus
        start, stop = corpus.questions[example]
        terms = self._terms(start, stop).tolist()
        words = [corpus.words[token].lower() for token in corpus.tokens[start:stop]]
        kept = set(telling([word for word in words if word[0].isalnum()]))
        singles = {term for term, word in zip(terms, words, strict=True) if word in kept}
        return [(index.places(term), 1.0) for term in sorted(singles)] + [
            (np.intersect1d(index.places(first), index.places(second) - 1), PAIR_WEIGHT)
            for first, second in dict.fromkeys(itertools.pairwise(terms))
        ]


class _Index:
    """Where each term occurs in one passage."""

    def __init__(self, terms: np.ndarray, windows: np.ndarray, stretches: np.ndarray) -> None:
        self.positions = np.argsort(terms, kind="stable")
        self.sorted_terms = terms[self.positions]
        self.windows, self.stretches = windows, stretches
        first = stretches[:, 0].searchsorted(windows[:, 0])
        last = stretches[:, 1].searchsorted(windows[:, 1], side="right") - 1
        self.inside = np.minimum(
            first[:, None] + np.arange((last - first).max() + 1), last[:, None]
        )

    def places(self, term: int) -> np.ndarray:
        edges = np.array([term, term + 1], self.sorted_terms.dtype)  # a wider type would copy them
        return self.positions[slice(*self.sorted_terms.searchsorted(edges))]

    def scores(self, matches: Matches) -> np.ndarray:
        """Each window's score, plus that of the best stretch inside it."""
        stretches = _bm25(matches, self.stretches)
        return _bm25(matches, self.windows) + stretches[self.inside].max(axis=1)


def paragraph_starts(corpus: Corpus, example: int, context: str) -> np.ndarray:
    """The tokens that follow an empty line, counted from the first of the example's passage."""
    starts = corpus.offsets[slice(*corpus.passages[example]), 0]
    return starts.searchsorted([match.start() for match in _EMPTY_LINE.finditer(context)])


def _overlapping(length: int, width: int) -> np.ndarray:
    """Ranges of one width that overlap by half, and cover `length`."""
    starts = np.append(np.arange(0, length - width, width // 2), length - width)
    return np.stack([starts, starts + width], axis=1)


def _bm25(matches: Matches, ranges: np.ndarray) -> np.ndarray:
    scores, lengths = np.zeros(len(ranges)), lengths_of(ranges)
    for positions, weight in matches:
        before, through = positions.searchsorted(ranges.T)
        scores += weight * term_scores(through - before, lengths)
    return scores
