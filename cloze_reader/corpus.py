"""Questions as numbers in an h5py file, which is written and read a little at a time."""

import copy
import hashlib
import io
import itertools
import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import h5py
import numpy as np

from cloze_reader.files import Skipped, fingerprint, questions_in
from cloze_reader.questions import Question
from cloze_reader.rows import as_questions
from reader_core.errors import InputError
from reader_core.files.cache import cache_path, writing
from reader_core.files.digests import value_digest
from reader_core.files.hdf5 import Draft

logger = logging.getLogger(__name__)

Data = str | os.PathLike[str] | Iterable[Question | Mapping[str, Any]]

NO_ANSWER = -1
_QUESTIONS_AT_ONCE = 500
_PREPARATION_VERSION = 1


class Row(NamedTuple):
    """One question, as indices of its corpus's words."""

    document: np.ndarray
    question: np.ndarray
    candidates: np.ndarray
    answer: int


class Corpus:
    """Holds the distinct words and a few numbers a question in memory. Tokens stay in the file."""

    def __init__(self, file: Path | io.BytesIO) -> None:
        self._file = h5py.File(file)
        self._tokens = self._file["tokens"]
        self.words: list[str] = json.loads(self._file["words"][()])
        self.counts: np.ndarray = self._file["counts"][()]
        self.digest: str = self._file.attrs["digest"]
        table = self._file["table"][()]
        self._sizes, self.answers, self.answerable = table[:, :3], table[:, 3], table[:, 4] > 0
        self._starts = np.append(0, self._sizes.sum(axis=1).cumsum())[:-1]
        self.lengths = self._sizes[:, 0]
        if warning := self._file.attrs.get("warning"):
            logger.warning("%s", warning)

    @classmethod
    def open(cls, data: "Data | Corpus", split: str | None = None, kind: str | None = None) -> Self:
        """A path is prepared once, into the cache. Questions in hand are prepared in memory."""
        if isinstance(data, Corpus):
            return data  # type: ignore[return-value]
        if not isinstance(data, str | os.PathLike):
            image = io.BytesIO()
            _write(image, as_questions(data), Skipped())
            return cls(image)
        if not Path(data).exists():
            raise InputError(f"{data}: there is no such file or folder")
        key = _PREPARATION_VERSION, fingerprint(Path(data)), Path(data).name, split, kind
        path = cache_path("cloze", key)
        try:
            return cls(path)
        except OSError:  # absent or damaged
            logger.info("Preparing %s", data)
        skipped = Skipped()
        try:
            with writing(path) as draft:
                _write(draft, questions_in(Path(data), split, kind, skipped), skipped)
        except OSError as error:
            raise InputError(
                f"{path.parent}: {error.strerror}; make room, or set CARC_CACHE to another folder"
            ) from error
        return cls(path)

    def only(self, rows: slice) -> Self:
        """A stretch of the questions."""
        part = copy.copy(self)
        for name in ("_sizes", "_starts", "answers", "answerable", "lengths"):
            setattr(part, name, getattr(self, name)[rows])
        part.digest = value_digest(self.digest, rows.indices(len(self)))
        return part

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Row:
        tokens = self._tokens[self._starts[index] : self._starts[index] + self._sizes[index].sum()]
        document, question, candidates = np.split(tokens, self._sizes[index, :2].cumsum())
        return Row(document, question, candidates, int(self.answers[index]))

    def ids(self) -> list[str]:
        return self._file["ids"].asstr()[()].tolist()


def _write(target: Draft | io.BytesIO, questions: Iterable[Question], skipped: Skipped) -> None:
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    counts, digest, stream = np.zeros(0, np.int64), hashlib.sha256(), iter(questions)
    with h5py.File(target, "w") as file:
        file.create_dataset("tokens", (0,), np.int32, maxshape=(None,), chunks=(4096,))
        file.create_dataset("table", (0, 5), np.int32, maxshape=(None, 5))
        file.create_dataset("ids", (0,), h5py.string_dtype(), maxshape=(None,))
        while some := list(itertools.islice(stream, _QUESTIONS_AT_ONCE)):
            texts = [text for question in some for text in _texts(question)]
            words = itertools.chain.from_iterable(texts)
            tokens = np.fromiter(map(numbers.__getitem__, words), np.int32)
            table = np.array([_table_row(question, numbers) for question in some], np.int32)
            counts = np.pad(counts, (0, len(numbers) - len(counts)))
            counts += np.bincount(tokens, minlength=len(numbers))
            digest.update(tokens.tobytes() + table.tobytes())
            _append(file["tokens"], tokens)
            _append(file["table"], table)
            _append(file["ids"], np.array([question.id for question in some], object))
            if isinstance(target, Draft):
                target.check()
        if not numbers:
            raise InputError("there are no questions")
        file["words"] = listed = json.dumps(list(numbers))
        file["counts"] = counts
        digest.update(listed.encode())
        file.attrs["digest"] = digest.hexdigest()
        file.attrs["warning"] = str(skipped) if skipped.count else ""


def _texts(question: Question) -> tuple:
    return question.document, question.question, question.candidates


def _table_row(question: Question, numbers: dict[str, int]) -> list[int]:
    answer = NO_ANSWER if question.answer is None else numbers[question.answer]
    return [*map(len, _texts(question)), answer, question.answer in question.document]


def _append(dataset: h5py.Dataset, rows: np.ndarray) -> None:
    dataset.resize(len(dataset) + len(rows), axis=0)
    dataset[-len(rows) :] = rows
