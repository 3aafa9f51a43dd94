"""Answers from documents: the index finds passages, and a model reads them."""

import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any

from carc_reader.corpus import LONGEST_QUESTION
from carc_reader.data_files.rows.fields import by_field
from carc_reader.data_files.rows.given import given_rows
from carc_reader.documents.candidates import CLOSEST, candidates
from carc_reader.documents.evidence import Evidence
from carc_reader.documents.index import Index
from carc_reader.documents.ranking import ranked
from carc_reader.examples import Example, several
from carc_reader.exported import load
from carc_reader.protocols import SpanModel
from reader_core.errors import (
    InputError,
    require_min_score,
    require_path,
    require_text,
    require_top_k,
)
from reader_core.text.tokens import is_blank, token_spans

logger = logging.getLogger(__name__)

MIN_SCORE = 0.5  # more likely right than wrong

_QUESTIONS_AT_ONCE = 500
_MOST_NAMED = 20

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Documents:
    """Files and folders to ask. Each call first takes in the files that have changed.

    `paths` is a file or a folder, or several. `reader` is any CARC or its export, and by default
    the bundled one. Where no answer has `min_score`, the answer is "", with the closest
    sentences.
    """

    def __init__(self, paths: Paths, reader: SpanModel | None = None) -> None:
        if not (given := [require_path(path, "document") for path in several(paths)]):
            raise InputError("there are no documents to ask")
        self._index = Index(given)
        self._refresh()
        if not self._index.contents().passages:
            raise InputError(f"there is no text to read in {', '.join(map(str, given[:3]))}")
        self.reader = load() if reader is None else reader

    @property
    def skipped(self) -> dict[str, str]:
        """Each file that can't be read, and why."""
        return {x.source: x.cause for x in self._index.contents().problems if x.is_skipped}

    def answer(self, question: str, *, min_score: float = MIN_SCORE) -> Evidence:
        """The best answer to `question`, or an empty one if none has `min_score`."""
        return self.top_answers(question, 1, min_score=min_score)[0]

    def top_answers(
        self, question: str, top_k: int = 5, *, min_score: float = MIN_SCORE
    ) -> list[Evidence]:
        """Up to `top_k` answers, each from another sentence, best first."""
        return next(self._answers([question], top_k, min_score))

    def answer_all(
        self, questions: Iterable[str | Example], *, min_score: float = MIN_SCORE
    ) -> list[Evidence]:
        """What `answer` gives for each question, in batches. An example's context is not read."""
        texts = [_question_of(row) for row in given_rows(questions)]
        return [answers[0] for answers in self._answers(texts, 1, min_score)]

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
            some = questions[first : first + _QUESTIONS_AT_ONCE]
            for best in map(ranked, candidates(self._index, self.reader, some, top_k)):
                score, closest = best[0].score if best else 0.0, tuple(best[:CLOSEST])
                likely = [evidence for evidence in best[:top_k] if evidence.score >= min_score]
                yield likely or [Evidence("", 0, 0, score, closest=closest)]


def _question_of(row: Any) -> Any:
    if isinstance(row, dict):
        return by_field(row).get("question", row)
    return row.question if isinstance(row, Example) else row
