"""Examples as tokens, in a few flat arrays."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from typing import Self

import numpy as np

from carc_reader.examples import Example
from carc_reader.locating import locate_answer
from reader_core.errors import InputError
from reader_core.files.opening import LONGEST_TEXT
from reader_core.text.tokens import token_spans, visible

LONGEST_QUESTION = 1_000  # tokens
NO_ANSWER = -1
MOVED, GUESSED, WIDENED = 1, 2, 4  # the bits of `repairs`


@dataclasses.dataclass(frozen=True)
class Corpus:
    """A passage is stored once, however many questions it has. Ranges index `tokens`."""

    words: list[str]  # distinct
    tokens: np.ndarray  # (tokens,) indices of `words`
    offsets: np.ndarray  # (tokens, 2) each token's start and end in its own text
    passages: np.ndarray  # (examples, 2) ranges
    questions: np.ndarray  # (examples, 2) ranges
    answers: np.ndarray  # (examples, 2) first and last token, or NO_ANSWER
    repairs: np.ndarray  # (examples,) what it took to find each answer's tokens

    @classmethod
    def of(cls, examples: Sequence[Example], pattern: str) -> Self:
        texts = _Texts(pattern)
        passages, questions, answers = np.full((3, len(examples), 2), NO_ANSWER, np.int64)
        repairs = np.zeros(len(examples), np.int8)
        for row, example in enumerate(examples):
            passages[row], offsets = texts.add(example, "context")
            questions[row], _ = texts.add(example, "question")
            if location := locate_answer(example):
                # The tokens that cover the answer, even if it begins or ends inside one.
                first = offsets[:, 1].searchsorted(np.int32(location.start), side="right")
                last = offsets[:, 0].searchsorted(np.int32(location.end)) - 1
                answers[row] = passages[row, 0] + (first, last)
                covered = example.context[offsets[first, 0] : offsets[last, 1]]
                wider = len(covered) > len(example.context[location.start : location.end].strip())
                repairs[row] = (
                    MOVED * location.repaired + GUESSED * location.guess + WIDENED * wider
                )
        tokens = np.array(texts.tokens, np.int32)
        offsets = np.concatenate([np.empty((0, 2), np.int32), *texts.offsets])
        return cls(list(texts.words), tokens, offsets, passages, questions, answers, repairs)

    def only(self, rows: Sequence[int] | np.ndarray) -> Self:
        """Some of the examples, with no text tokenised again."""
        names = "passages", "questions", "answers", "repairs"
        return dataclasses.replace(self, **{name: getattr(self, name)[rows] for name in names})

    def in_three_cases(self) -> Self:
        """The tokens as written, then in capitals, then in lower case. Adding the old count of
        tokens to a range, once or twice, gives the same text in another case."""
        numbers = {word: number for number, word in enumerate(self.words)}
        copies = [self.tokens]
        for change in (str.upper, str.lower):
            changed = [numbers.setdefault(change(word), len(numbers)) for word in self.words]
            copies.append(np.array(changed, np.int32)[self.tokens])
        tokens, offsets = np.concatenate(copies), np.tile(self.offsets, (3, 1))
        return dataclasses.replace(self, words=list(numbers), tokens=tokens, offsets=offsets)

    def words_by_frequency(self) -> list[str]:
        """Of the examples' distinct texts. Of equal words, the one that they have first leads."""
        ranges = np.stack([self.passages, self.questions], axis=1).reshape(-1, 2).tolist()
        texts = (self.tokens[start:stop] for start, stop in dict.fromkeys(map(tuple, ranges)))
        tokens = np.concatenate([np.empty(0, np.int32), *texts])
        words, firsts, counts = np.unique(tokens, return_index=True, return_counts=True)
        return [self.words[word] for word in words[np.lexsort((firsts, -counts))]]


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
        most = LONGEST_QUESTION if field == "question" else LONGEST_TEXT
        if text not in self._seen:
            offsets = token_spans(text, self.pattern, most)
            spelt = [text[start:end] for start, end in offsets.tolist()]
            if len(visible(text)) < len(text):
                spelt = list(map(visible, spelt))
            first, words = len(self.tokens), self.words
            self.tokens += [words.setdefault(word, len(words)) for word in spelt]
            self.offsets.append(offsets)
            self._seen[text] = (first, len(self.tokens)), offsets
        if len(self._seen[text][1]) > most:
            raise InputError(f"{owner} has over {most:,} tokens")
        return self._seen[text]
