"""Examples as tokens, in a few flat arrays."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from typing import Self

import numpy as np

from carc_tf.examples import Example, locate_answer
from reader_core.cache import cached
from reader_core.errors import InputError
from reader_core.texts import LONGEST_TEXT
from reader_core.tokens import token_spans

LONGEST_QUESTION = 1_000  # tokens
NO_ANSWER = -1

_PREPARATION_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Corpus:
    """A passage is stored once, however many questions it has. Ranges index `tokens`."""

    words: list[str]  # distinct
    tokens: np.ndarray  # (tokens,) indices of `words`
    offsets: np.ndarray  # (tokens, 2) each token's start and end in its own text
    passages: np.ndarray  # (examples, 2) ranges
    questions: np.ndarray  # (examples, 2) ranges
    answers: np.ndarray  # (examples, 2) first and last token, or NO_ANSWER
    repaired: np.ndarray  # (examples,) whether the answer was not where the file said

    @classmethod
    def of(cls, examples: Sequence[Example], pattern: str) -> Self:
        texts = _Texts(pattern)
        passages, questions, answers = np.full((3, len(examples), 2), NO_ANSWER, np.int64)
        repaired = np.zeros(len(examples), bool)
        for row, example in enumerate(examples):
            passages[row], offsets = texts.add(example, "context")
            questions[row], _ = texts.add(example, "question")
            if location := locate_answer(example):
                # The tokens that cover the answer, even if it begins or ends inside one.
                first = offsets[:, 1].searchsorted(np.int32(location.start), side="right")
                last = offsets[:, 0].searchsorted(np.int32(location.end)) - 1
                answers[row] = passages[row, 0] + (first, last)
                repaired[row] = location.repaired
        tokens = np.array(texts.tokens, np.int32)
        offsets = np.concatenate([np.empty((0, 2), np.int32), *texts.offsets])
        return cls(list(texts.words), tokens, offsets, passages, questions, answers, repaired)

    @classmethod
    def cached(cls, examples: Sequence[Example], pattern: str) -> Self:
        key = _PREPARATION_VERSION, pattern, examples_digest(examples)
        return cls(**cached("corpus", key, lambda: vars(cls.of(examples, pattern))))

    def words_by_frequency(self) -> list[str]:
        counts = np.bincount(self.tokens, minlength=len(self.words))
        return [self.words[index] for index in np.argsort(-counts, kind="stable")]


def lengths_of(ranges: np.ndarray) -> np.ndarray:
    return ranges[:, 1] - ranges[:, 0]


def examples_digest(examples: Sequence[Example]) -> str:
    """Names examples by what a model learns from them, whichever format they were read from."""
    digest, previous = hashlib.sha256(), None
    for example in examples:
        context = None if example.context == previous else example.context
        fields = context, example.question, example.answers, example.starts
        digest.update(json.dumps(fields).encode())
        previous = example.context
    return digest.hexdigest()


class _Texts:
    """Tokenises each distinct text once."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.words: dict[str, int] = {}
        self.tokens: list[int] = []
        self.offsets: list[np.ndarray] = []
        self._seen: dict[str, tuple[tuple[int, int], np.ndarray]] = {}

    def add(self, example: Example, field: str) -> tuple[tuple[int, int], np.ndarray]:
        """The range and the offsets of the tokens of the example's context or question."""
        text = getattr(example, field)
        owner = f"the {field}" + (f" of {example.id!r}" if example.id else "")
        if len(text) > LONGEST_TEXT:
            raise InputError(f"{owner} has over {LONGEST_TEXT:,} characters")
        if text not in self._seen:
            offsets, first, words = token_spans(text, self.pattern), len(self.tokens), self.words
            self.tokens += [
                words.setdefault(text[start:end], len(words)) for start, end in offsets.tolist()
            ]
            self.offsets.append(offsets)
            self._seen[text] = (first, len(self.tokens)), offsets
        if field == "question" and len(self._seen[text][1]) > LONGEST_QUESTION:
            raise InputError(f"{owner} has over {LONGEST_QUESTION:,} tokens")
        return self._seen[text]
