"""What the paper groups questions by, for its plots of accuracy and for comparisons."""

from typing import NamedTuple

import numpy as np

from cloze_reader.corpus import Corpus

BINS = 10
LAST_RANK = 10  # which stands for the later ones too


class Traits(NamedTuple):
    """For each question: its document's tokens, the candidates that the document has, and the
    answer's rank among those by how often they occur, from 1."""

    document_length: np.ndarray
    candidates: np.ndarray
    answer_rank: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus) -> "Traits":
        is_word = np.array([any(map(str.isalnum, word)) for word in corpus.words])
        candidates, ranks = [], []
        for index in range(len(corpus)):
            row = corpus[index]
            words, counts = np.unique(row.document, return_counts=True)
            eligible = np.isin(words, row.candidates) if len(row.candidates) else is_word[words]
            candidates.append(np.count_nonzero(eligible))
            ranks.append(1 + np.count_nonzero(counts[eligible] > counts[words == row.answer].sum()))
        return cls(corpus.lengths, np.array(candidates), np.minimum(ranks, LAST_RANK))


def bins(values: np.ndarray) -> list[np.ndarray]:
    """The rows that have each value if there are few, and otherwise ranges of about one size."""
    if len(np.unique(values)) > BINS:
        values = np.digitize(values, np.quantile(values, np.arange(1, BINS) / BINS))
    return [np.flatnonzero(values == value) for value in np.unique(values)]
