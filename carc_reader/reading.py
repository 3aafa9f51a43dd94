"""Answering questions: passages of any length in, ranked slices of them out."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from carc_reader import chances
from carc_reader.batches import Batcher
from carc_reader.corpus import Corpus, lengths_of
from carc_reader.examples import Example
from carc_reader.fences import fences_of
from carc_reader.protocols import SpanModel
from carc_reader.raised import with_whole_powers
from carc_reader.spans import best_spans, distinct_spans, fenced, log_softmax
from carc_reader.windows import ParagraphRanker, WindowRanker, Windows
from reader_core.cores import side_by_side
from reader_core.errors import require_min_score, require_top_k
from reader_core.text.plan import reading_batches
from reader_core.text.vocabulary import UNKNOWN
from reader_core.types import Preprocessed

logger = logging.getLogger(__name__)

_QUESTIONS_AT_ONCE = 4_096
_MOST_WINDOWS = 256
_BARRED = np.float32(1_000)  # is taken from the logits of a token that no answer may have


@dataclass(frozen=True, slots=True)
class Answer:
    """`context[start:end]`, with a score from 0 to 1 that includes its window's weight.

    The score is p_start × p_end or, from a model with `no_answer`, the chance of being right.
    """

    answer: str
    start: int
    end: int
    score: float


class Span(NamedTuple):
    """Tokens `first` to `last` of the corpus, found in `window`."""

    score: float
    first: int
    last: int
    window: tuple[int, int]
    evidence: np.ndarray | None  # what a calibrated score is made of


class Reading:
    """Examples that are tokenised and looked up, ready for the model.

    No answer crosses a table's cell or has its label, and with `within_paragraphs` none crosses
    an empty line. Reading also fills `losses` with
    -log p_start - log p_end of each example's own answer, or NaN if no window read holds one.
    """

    def __init__(
        self, model: SpanModel, examples: Sequence[Example], within_paragraphs: bool = False
    ) -> None:
        self.model, self.examples = model, examples
        self.calibration = model.calibration
        self.corpus = Corpus.of(examples, model.token_pattern)
        self.batcher = Batcher(self.corpus, model.vocabulary, model.settings)
        self.ranker = (
            WindowRanker(self.batcher, model.settings)
            if self.calibration is None
            else ParagraphRanker(self.batcher, model.settings, examples)
        )
        self._parts, self._barred = fences_of(self.corpus, examples, within_paragraphs)
        self.losses = np.full(len(examples), np.nan)
        self._warn_of_unknown_words()

    def answers(self, top_k: int = 1, min_score: float = 0.0) -> list[list[Answer]]:
        """Each example's best answers, which share no token. If none has `min_score`, it gets the
        empty answer, with the best one's score."""
        require_min_score(min_score)
        return [
            [self.answer(row, span) for span in spans if span.score >= min_score]
            or [Answer("", 0, 0, spans[0].score)]
            for row, spans in enumerate(self.spans(top_k))
        ]

    def answer(self, row: int, span: Span) -> Answer:
        start, end = self.corpus.offsets[[span.first, span.last], [0, 1]].tolist()
        context = self.examples[row].context
        first, last = with_whole_powers(context, start, end)
        start, end = (first, last) if first < last else (start, end)
        return Answer(context[start:end], start, end, min(span.score, 1.0))

    def preprocessed(self, row: int, window: tuple[int, int]) -> Preprocessed:
        """One window of an example's context, with its question, as a batch."""
        example, question = self.examples[row], self.corpus.questions[row]

        def tokens(text: str, first: int, stop: int) -> list[str]:
            return [text[start:end] for start, end in self.corpus.offsets[first:stop]]

        inputs = self.batcher.inputs(np.array([window]), question[None])
        return Preprocessed(
            inputs, tokens(example.question, *question), tokens(example.context, *window)
        )

    def spans(self, top_k: int) -> Iterator[list[Span]]:
        require_top_k(top_k)
        self.losses[:] = np.nan
        for first in range(0, len(self.examples), _QUESTIONS_AT_ONCE):
            rows = range(first, min(first + _QUESTIONS_AT_ONCE, len(self.examples)))
            searches = [_Search(row, self.ranker.windows(row), top_k) for row in rows]
            while wanted := [(search, at) for search in searches for at in search.next_windows()]:
                self._read(wanted, top_k)
            yield from (search.best for search in searches)

    def _read(self, wanted: list[tuple["_Search", int]], top_k: int) -> None:
        windows = np.array([search.windows.ranges[at] for search, at in wanted])
        rows = np.array([search.row for search, _ in wanted])
        questions = self.corpus.questions[rows]
        model, widths = self.model, lengths_of(windows)
        batches = reading_batches(np.maximum(widths, lengths_of(questions)), model.tokens_per_batch)

        def read(batch: np.ndarray) -> tuple[np.ndarray, ...]:
            logits = model.batch_logits(self.batcher.inputs(windows[batch], questions[batch]))
            tokens = windows[batch, :1] + np.arange(logits.shape[2])
            tokens = np.minimum(tokens, windows[batch, 1:] - 1)
            log_probs = log_softmax(logits - _BARRED * self._barred[tokens][:, None])
            if (parts := self._parts[tokens]).any():
                log_probs = fenced(log_probs, parts)
            best = best_spans(log_probs, model.settings.longest_answer)
            return log_probs, chances.log_answerable(logits), *best

        results = side_by_side(read, batches, model.batches_at_once)
        for batch, result in zip(batches, results, strict=True):
            self._note_losses(rows[batch], windows[batch], result[0])
            for index, pointed, log_answerable, *span in zip(batch, *result, strict=True):
                candidates: Iterator = iter([span])
                if top_k > 1:
                    candidates = distinct_spans(
                        pointed[:, : widths[index]], model.settings.longest_answer
                    )
                search, at = wanted[index]
                for first, last, probability in itertools.islice(candidates, top_k):
                    search.add(at, first, last, *self._score(probability, log_answerable))

    def _note_losses(self, rows: np.ndarray, windows: np.ndarray, log_probs: np.ndarray) -> None:
        answers = self.corpus.answers[rows]
        held = (windows[:, 0] <= answers[:, 0]) & (answers[:, 1] < windows[:, 1])
        targets = (answers - windows[:, :1])[held, :, None]
        losses = -np.take_along_axis(log_probs[held], targets, axis=2).sum(axis=(1, 2))
        np.fmin.at(self.losses, rows[held], losses)

    def mean_loss(self) -> float:
        known = self.losses[~np.isnan(self.losses)]
        return float(known.mean()) if len(known) else 0.0

    def _score(self, probability: Any, log_answerable: Any) -> tuple[float, np.ndarray | None]:
        if self.calibration is None:
            return float(probability), None
        evidence = chances.evidence(probability, log_answerable)
        return float(chances.calibrated(evidence, self.calibration)), evidence

    def _warn_of_unknown_words(self) -> None:
        counts = np.bincount(self.corpus.tokens, minlength=len(self.corpus.words))
        counts *= np.array([word[0].isalpha() for word in self.corpus.words], bool)
        unknown = counts[self.batcher.word_ids[1:] == UNKNOWN].sum()
        if unknown > counts.sum() / 2:
            logger.warning(
                "%.0f%% of these words are unknown to the model, so expect poor answers: "
                "was it trained on this language?",
                100 * unknown / counts.sum(),
            )


class _Search:
    """One question's way through its windows.

    No span scores more than its window's weight, so reading stops, with nothing lost, once the
    answers in hand beat the weight of the next window.
    """

    def __init__(self, row: int, windows: Windows, top_k: int) -> None:
        self.row, self.windows, self.top_k = row, windows, top_k
        self.found: list[Span] = []
        self.best: list[Span] = []
        self.windows_read = 0

    def next_windows(self) -> range:
        """Twice as many each time, among those that could still change the result."""
        first = self.windows_read
        if self.found:
            self.best = _without_overlaps(self.found, self.top_k)
        to_beat = self.best[-1].score if len(self.best) == self.top_k else -1.0
        hopeful = np.count_nonzero(self.windows.weights[first:] > to_beat)
        self.windows_read += min(int(hopeful), first + 1, _MOST_WINDOWS)
        return range(first, self.windows_read)

    def add(
        self, window: int, first: int, last: int, score: float, evidence: np.ndarray | None
    ) -> None:
        start, stop = self.windows.ranges[window].tolist()
        score *= float(self.windows.weights[window])
        self.found.append(
            Span(score, start + int(first), start + int(last), (start, stop), evidence)
        )


def _without_overlaps(spans: list[Span], count: int) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (-span.score, span.first)):
        if all(span.last < other.first or other.last < span.first for other in kept):
            kept.append(span)
            if len(kept) == count:
                break
    return kept
