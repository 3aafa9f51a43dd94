"""How much of a question each sentence of a passage holds, which BM25 on passages can't tell."""

import contextlib
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from carc_reader.documents.passages import sentences_of
from carc_reader.documents.terms import TOKENIZER, any_of, searchable


def coverage(worth: Mapping[str, float], passages: Sequence[tuple[str, str]]) -> list[np.ndarray]:
    """For each (topic, text), a figure from 0 to 1 for each sentence: the mean of two shares of
    the `worth` of the question's words, that in the sentence and that in the whole passage. A
    word of the topic counts as in both."""
    texts = [[topic, *sentences_of(text)] for topic, text in passages]
    held = _holding([sentence for sentences in texts for sentence in sentences], list(worth))
    shares, covered = np.fromiter(worth.values(), float) / sum(worth.values()), []
    for in_passage in np.split(held, np.cumsum([*map(len, texts)]), axis=1)[:-1]:
        in_sentence = in_passage[:, :1] | in_passage[:, 1:]  # the first column is the topic
        covered.append((shares @ in_sentence + shares @ in_passage.any(axis=1)) / 2)
    return covered


def _holding(texts: Sequence[str], terms: Sequence[str]) -> np.ndarray:
    """(terms, texts): which has which, as the index would tell it."""
    held = np.zeros((len(terms), len(texts)), bool)
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = '{TOKENIZER}')")
        rows = enumerate(map(searchable, texts))
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)
        for has_term, term in zip(held, terms, strict=True):
            matches = database.execute(
                "SELECT rowid FROM words WHERE words MATCH ?", (any_of(term),)
            )
            has_term[[row for (row,) in matches]] = True
    return held
