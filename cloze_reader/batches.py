"""Questions of a corpus, as the arrays that the model takes."""

from collections.abc import Sequence

import numpy as np

from cloze_reader.corpus import Corpus, Row
from cloze_reader.protocols import TextSettings
from cloze_reader.questions import ENTITY_PREFIX, GAP
from reader_core.text.plan import Draws
from reader_core.text.vocabulary import UNKNOWN, Vocabulary
from reader_core.types import Batch, Inputs

FEATURES = 6


class Batcher:
    """The table's rows are padding, the vocabulary, and then spare vectors.

    Each unseen word of a question gets a spare vector of its own, so two new names stay distinct.
    """

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, settings: TextSettings) -> None:
        self.corpus, self.settings, self.first_spare = corpus, settings, len(vocabulary) + 1
        words = corpus.words
        self.ids = vocabulary.ids(words, exact=not settings._folds_case)
        self.gap = words.index(GAP)
        self.capitalised = np.array([word[:1].isupper() for word in words])
        self.is_word = np.array([any(map(str.isalnum, word)) for word in words])
        self.lowered = np.unique([hash(word.lower()) for word in words], return_inverse=True)[1]
        is_marker = [word.startswith(ENTITY_PREFIX) for word in vocabulary.words]
        self.markers = np.flatnonzero(is_marker) + 1

    def inputs(self, rows: Sequence[Row], draws: Draws | None = None) -> Inputs:
        """Training passes `draws`, which permute the entity markers and hide names."""
        renumbered = np.arange(self.first_spare, dtype=np.int32)
        if draws:
            renumbered[self.markers] = draws.of_batch().permutation(self.markers)
        randoms = draws.of_examples() if draws else [None] * len(rows)
        per_question = [
            self._arrays(row, renumbered, random) for row, random in zip(rows, randoms, strict=True)
        ]
        return {
            name: _padded([arrays[name] for arrays in per_question]) for name in per_question[0]
        }

    def batch(self, indices: np.ndarray, draws: Draws | None = None) -> Batch:
        """With targets: where each answer first occurs, or -1 if its document lacks it."""
        rows = [self.corpus[index] for index in indices]
        places = (np.flatnonzero(row.document == row.answer) for row in rows)
        targets = [[occurrences[0] if len(occurrences) else -1] for occurrences in places]
        return self.inputs(rows, draws), np.array(targets, np.int32)

    def _arrays(
        self, row: Row, renumbered: np.ndarray, random: np.random.Generator | None
    ) -> Inputs:
        length = len(row.document)
        tokens = np.concatenate([row.document, row.question])
        words, firsts, which = np.unique(tokens, return_index=True, return_inverse=True)
        eligible = np.isin(words, row.candidates) if len(row.candidates) else self.is_word[words]

        ids, spares = renumbered[self.ids[words]], self.settings.spare_vectors
        if random and self.settings.hide_names:
            hidden = random.random(len(words)) < self.settings.hide_names
            ids[hidden & eligible & self.capitalised[words] & (words != self.gap)] = UNKNOWN
        unseen = np.flatnonzero(ids == UNKNOWN)
        # Spares are dealt in reading order, which no other question or candidate list can change.
        turns = firsts[unseen].argsort().argsort() + (random.integers(spares) if random else 0)
        ids[unseen] = self.first_spare + turns % spares

        which, asked = which[:length], which[length:]
        return {
            "candidates": eligible[which] & (firsts[which] == np.arange(length)),
            "document": ids[which],
            "features": self._features(row),
            "question": ids[asked],
            "words": firsts[which].astype(np.int32),
        }

    def _features(self, row: Row) -> np.ndarray:
        """For each token of the document: whether it is capitalised; whether the question has it;
        and whether each of its four nearest neighbours is the gap's neighbour on that side."""
        document = np.pad(self.lowered[row.document], 2, constant_values=-1)
        question = np.pad(self.lowered[row.question], 2, constant_values=-2)
        gap, length = int(np.argmax(row.question == self.gap)), len(row.document)
        columns = [self.capitalised[row.document], np.isin(document[2:-2], question)]
        columns += [document[at : at + length] == question[gap + at] for at in (0, 1, 3, 4)]
        return np.stack(columns, axis=1, dtype=np.float32)


def _padded(rows: list[np.ndarray]) -> np.ndarray:
    padded = np.zeros((len(rows), max(map(len, rows)), *rows[0].shape[1:]), rows[0].dtype)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return padded
