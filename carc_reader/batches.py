"""Ranges of a corpus, as the arrays that the model takes."""

from collections.abc import Iterable

import numpy as np

from carc_reader.corpus import Corpus, lengths_of
from carc_reader.protocols import TextSettings
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs

ALPHABET_SIZE = 1024
FEATURES = 6
_STEM_CHARS = 5


class Batcher:
    """Looks a corpus's words up once, and then cuts batches from it.

    Its tables have a row for padding and then one for each of the corpus's words.
    """

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, settings: TextSettings) -> None:
        self.corpus, self.with_features = corpus, settings.token_features
        words = ["", *corpus.words]
        self.word_ids = np.append(np.int32(0), vocabulary.ids(corpus.words))
        self.word_chars = _characters(words, settings.word_chars)
        self.lowered = _numbered(word.lower() for word in words)
        self.stems = _numbered(word.lower()[:_STEM_CHARS] for word in words)
        self.capitalised = np.array([word[:1].isupper() for word in words])
        self.numeric = np.array([word[:1].isdigit() for word in words])

    def inputs(self, passages: np.ndarray, questions: np.ndarray) -> Inputs:
        """`passages` and `questions` are (batch, 2) ranges of the corpus's tokens."""
        passage, positions = self._padded(passages)
        question, _ = self._padded(questions)
        used = np.zeros(len(self.word_ids), bool)  # marking is quicker than sorting
        used[0] = used[passage] = used[question] = True
        table, rows = np.flatnonzero(used), np.empty(len(used), np.int32)
        rows[table] = np.arange(len(table))
        inputs = {
            "offsets": self.corpus.offsets[positions],
            "passage": rows[passage],
            "question": rows[question],
            "word_chars": self.word_chars[table],
            "word_ids": self.word_ids[table],
        }
        return inputs | self._features(passage, question) if self.with_features else inputs

    def _padded(self, ranges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each token's row in the tables, and its position in the corpus."""
        positions = ranges[:, :1] + np.arange(lengths_of(ranges).max())
        real = positions < ranges[:, 1:]
        positions *= real
        return (self.corpus.tokens[positions] + 1) * real, positions

    def _features(self, passage: np.ndarray, question: np.ndarray) -> Inputs:
        """For each token: whether the other side has it as written, lower-cased, or by its stem;
        one over its count in the passage; whether it is capitalised; whether it is a number."""
        rows = np.arange(len(passage))[:, None] * len(self.lowered)
        lowered, counts = np.unique(rows + self.lowered[passage], return_counts=True)

        def of(side: np.ndarray, other: np.ndarray) -> np.ndarray:
            keys = rows + self.lowered[side]
            at = lowered.searchsorted(keys).clip(max=len(lowered) - 1)
            columns = [
                _occurs(side, other),
                _occurs(self.lowered[side], self.lowered[other]),
                _occurs(self.stems[side], self.stems[other]),
                (lowered[at] == keys) / counts[at],
                self.capitalised[side],
                self.numeric[side],
            ]
            return np.stack(columns, axis=2, dtype=np.float32)

        return {
            "passage_features": of(passage, question),
            "question_features": of(question, passage),
        }


def _occurs(side: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (side[:, :, None] == other[:, None, :]).any(axis=2)


def _numbered(keys: Iterable[str]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int32)


def _characters(words: list[str], limit: int) -> np.ndarray:
    """Latin-1 characters have ids of their own, and all others share the rest of the alphabet."""
    points = np.array(words, f"U{limit}").view(np.int32).reshape(-1, limit)
    ids = np.where(points < 256, points, 256 + points % (ALPHABET_SIZE - 256))
    ids[:, 0] = np.maximum(ids[:, 0], 1)  # a GRU needs one step, even for the padding word
    return ids
