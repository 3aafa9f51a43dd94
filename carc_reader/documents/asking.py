"""Answers from documents: the index finds passages, and a model reads them."""

import logging
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from carc_reader.corpus import LONGEST_QUESTION
from carc_reader.documents.formats.paragraphs import place_at
from carc_reader.documents.index import Hit, Index
from carc_reader.documents.passages import sentence_around
from carc_reader.examples import Example, several
from carc_reader.exported import load
from carc_reader.protocols import SpanModel
from carc_reader.reading import Answer, Reading
from reader_core.errors import (
    InputError,
    require_min_score,
    require_path,
    require_text,
    require_top_k,
)
from reader_core.text.tokens import is_blank, token_spans

logger = logging.getLogger(__name__)

# Chosen on SQuAD's training articles. A passage weighs exp(SHARPNESS × (its score - the best)).
SHARPNESS = 0.3
CALIBRATED_SHARPNESS = 0.1
WIDEST_GAP = 12  # a passage that scores further below the best is not read
PASSAGES = 10
MIN_SCORE = 0.2

_QUESTIONS_AT_ONCE = 500
_MOST_NAMED = 20

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, slots=True)
class Evidence(Answer):
    """An answer, which is `sentence[start:end]`, and where that stands in the file `source`.

    A PDF gives the `page`, a Word file the `paragraph`, and the others the `line`, from 1.
    """

    source: str = ""
    sentence: str = ""
    page: int | None = None
    line: int | None = None
    paragraph: int | None = None

    @property
    def place(self) -> str:
        units = (unit for unit in ("page", "line", "paragraph") if getattr(self, unit))
        return next((f"{unit} {getattr(self, unit)}" for unit in units), "")


class Documents:
    """Files and folders to ask. Each call first takes in the files that have changed.

    Where no answer has `min_score`, the answer is "", with no source.
    """

    def __init__(self, paths: Paths, reader: SpanModel | None = None) -> None:
        if not (given := [require_path(path, "document") for path in several(paths)]):
            raise InputError("there are no documents to ask")
        self._index = Index(given)
        self._refresh()
        if not self._index.contents().passages:
            raise InputError(f"there is no text to read in {', '.join(map(str, given[:3]))}")
        self.reader = load() if reader is None else reader

    def answer(self, question: str, *, min_score: float = MIN_SCORE) -> Evidence:
        return self.top_answers(question, 1, min_score=min_score)[0]

    def top_answers(
        self, question: str, top_k: int = 5, *, min_score: float = MIN_SCORE
    ) -> list[Evidence]:
        """Up to `top_k` answers that do not overlap, best first."""
        return next(self._answers([question], top_k, min_score))

    def answer_all(
        self, questions: Iterable[str | Example], *, min_score: float = MIN_SCORE
    ) -> list[Evidence]:
        """What `answer` gives for each question, in batches. An example's context is not read."""
        texts = [x.question if isinstance(x, Example) else x for x in several(questions)]
        return [found[0] for found in self._answers(texts, 1, min_score)]

    def _refresh(self) -> None:
        problems = self._index.refresh()
        for problem in problems[:_MOST_NAMED]:
            logger.warning("%s", problem)
        if (more := len(problems) - _MOST_NAMED) > 0:
            logger.warning("%d more files can't be read whole, which `carc index` lists", more)

    def _answers(
        self, questions: list[str], top_k: int, min_score: float
    ) -> Iterator[list[Evidence]]:
        require_top_k(top_k)
        require_min_score(min_score)
        for question in questions:
            if is_blank(require_text("question", question)):
                raise InputError("the question is empty")
            if len(token_spans(question, most=LONGEST_QUESTION)) > LONGEST_QUESTION:
                raise InputError(f"the question has over {LONGEST_QUESTION:,} tokens")
        self._refresh()
        for first in range(0, len(questions), _QUESTIONS_AT_ONCE):
            for found in self._read(questions[first : first + _QUESTIONS_AT_ONCE], top_k):
                best = sorted(found, key=lambda each: -each.score)[:top_k]
                none = Evidence("", 0, 0, best[0].score if best else 0.0)
                yield [each for each in best if each.score >= min_score] or [none]

    def _read(self, questions: list[str], top_k: int) -> list[list[Evidence]]:
        sharpness = SHARPNESS if self.reader.calibration is None else CALIBRATED_SHARPNESS
        chosen = [
            (row, hit, math.exp(-sharpness * gap))
            for row, hits in enumerate(self._index.search(questions, max(PASSAGES, top_k)))
            for rank, hit in enumerate(hits)
            if (gap := hits[0].score - hit.score) <= WIDEST_GAP or rank < top_k
        ]
        examples = [Example("", questions[row], hit.text) for row, hit, _ in chosen]
        answers = Reading(self.reader, examples, within_paragraphs=True).answers(top_k)
        found: list[list[Evidence]] = [[] for _ in questions]
        for (row, hit, weight), own in zip(chosen, answers, strict=True):
            found[row] += [_evidence(answer, hit, weight) for answer in own]
        return found


def _evidence(found: Answer, hit: Hit, weight: float) -> Evidence:
    first, last = sentence_around(hit.text, found.start, found.end)
    span = found.answer, found.start - first, found.end - first, found.score * weight
    place: dict = {hit.unit: place_at(hit.places, found.start)}
    return Evidence(*span, hit.source, hit.text[first:last], **place)
