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
    held = _holding([each for own in texts for each in own], list(worth))
    shares, covered = np.fromiter(worth.values(), float) / sum(worth.values()), []
    for own in np.split(held, np.cumsum([*map(len, texts)]), axis=1)[:-1]:
        covered.append((shares @ (own[:, :1] | own[:, 1:]) + shares @ own.any(axis=1)) / 2)
    return covered


def _holding(texts: Sequence[str], terms: Sequence[str]) -> np.ndarray:
    """(terms, texts): which has which, as the index would tell it."""
    held = np.zeros((len(terms), len(texts)), bool)
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = '{TOKENIZER}')")
        rows = enumerate(map(searchable, texts))
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)
        for own, term in zip(held, terms, strict=True):
            found = database.execute("SELECT rowid FROM words WHERE words MATCH ?", (any_of(term),))
            own[[row for (row,) in found]] = True
    return held
