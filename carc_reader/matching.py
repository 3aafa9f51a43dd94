"""Scoring texts by the rare words that they share with a question."""

import numpy as np

SATURATION, LENGTH_NORM = 1.2, 0.75  # BM25's usual k1 and b
PAIR_WEIGHT = 0.3  # of two neighbouring words against one word; chosen on SQuAD's training articles


def rarity(texts: int, texts_with_it: np.ndarray) -> np.ndarray:
    return np.log((texts + 1) / (texts_with_it + 0.5))


def term_scores(counts: np.ndarray, lengths: np.ndarray | None = None) -> np.ndarray:
    """What each term adds to each text's score, given `counts` (..., texts) of it in them.

    With the texts' `lengths` this is BM25. Without, a text gets the term's rarity if it has it.
    """
    worth = rarity(counts.shape[-1], np.count_nonzero(counts, axis=-1, keepdims=True))
    if lengths is None:
        return worth * (counts > 0)
    saturation = SATURATION * (1 - LENGTH_NORM + LENGTH_NORM * (lengths / lengths.mean()))
    return worth * counts * (SATURATION + 1) / (counts + saturation)
