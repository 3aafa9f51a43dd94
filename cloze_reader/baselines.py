"""The two baselines that need no training (Hill et al. 2015), as opinions that can be scored."""

from collections.abc import Callable

import numpy as np

from cloze_reader.corpus import Corpus, Row
from cloze_reader.questions import GAP
from cloze_reader.reading import Opinion

LARGEST_PENALTY = 5


def frequency(corpus: Corpus) -> list[Opinion]:
    """The candidate that the document has most often."""
    return _opinions(corpus, lambda row, places: len(places))


def word_distance(corpus: Corpus) -> list[Opinion]:
    """Lay the question over the document with its gap on a candidate. Each of its words costs its
    distance from the nearest same word there, up to a limit. The cheapest place wins."""
    gap_word = corpus.words.index(GAP)
    shifts = np.arange(-LARGEST_PENALTY + 1, LARGEST_PENALTY)

    def fit(row: Row, places: np.ndarray) -> float:
        margin = len(row.question) + LARGEST_PENALTY
        document = np.pad(row.document, margin, constant_values=-1)
        offsets = np.arange(len(row.question)) - np.argmax(row.question == gap_word)
        nearby = document[margin + places[:, None, None] + offsets[:, None] + shifts]
        penalties = np.where(nearby == row.question[:, None], np.abs(shifts), LARGEST_PENALTY)
        return 1 / (1 + penalties.min(axis=2).sum(axis=1).min())  # (places, words, shifts) -> ()

    return _opinions(corpus, fit)


BASELINES = {"frequency": frequency, "word-distance": word_distance}


def _opinions(corpus: Corpus, merit: Callable[[Row, np.ndarray], float]) -> list[Opinion]:
    opinions = []
    for index in range(len(corpus)):
        row = corpus[index]
        eligible = row.document[np.isin(row.document, row.candidates)]
        words = np.array(list(dict.fromkeys(eligible.tolist())), np.int32)
        merits = np.array([merit(row, np.flatnonzero(row.document == word)) for word in words])
        opinions.append(Opinion(words, merits / (merits.sum() or 1)))
    return opinions
