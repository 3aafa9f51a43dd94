"""How well each passage's best sentence matches a question, which BM25 on passages can't tell."""

import contextlib
import sqlite3
from collections.abc import Sequence

import numpy as np

from carc_reader.documents.passages import sentences_of
from carc_reader.documents.terms import TOKENIZER, any_of, searchable, terms_of
from carc_reader.matching import PAIR_WEIGHT, term_scores


def best_sentence_scores(question: str, passages: Sequence[str]) -> list[float]:
    """A shared term counts by its rarity among these passages' sentences."""
    words, pairs = terms_of(question)
    sentences = list(map(sentences_of, passages))
    held = holding([each for own in sentences for each in own], words + pairs)
    scores = np.repeat([1, PAIR_WEIGHT], [len(words), len(pairs)]) @ term_scores(held)
    return [own.max() for own in np.split(scores, np.cumsum([*map(len, sentences)]))[:-1]]


def holding(texts: Sequence[str], terms: Sequence[str]) -> np.ndarray:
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
