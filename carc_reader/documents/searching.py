"""A question's best passages in an index."""

import itertools
import json
import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from carc_reader.documents.database import FILLERS
from carc_reader.documents.passages import Passage, sentences_of
from carc_reader.documents.sentences import coverage
from carc_reader.documents.terms import any_of, terms_of
from carc_reader.matching import rarity

_SEARCH = """
SELECT -rank, topic, text, layout, unit, path
FROM (SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?) AS found
JOIN passages ON passages.id = found.rowid JOIN files ON files.id = file
ORDER BY rank, path, passages.id
"""
_MOST_COPIES = 300  # that are passed over


class Hit(NamedTuple):
    passage: Passage
    source: str
    unit: str
    match: float  # its BM25, as a share of the best passage's
    coverage: np.ndarray  # of the question, by each sentence


def hits(
    database: sqlite3.Connection, question: str, count: int, source_of: Callable[[bytes], str]
) -> list[Hit]:
    """Best first, without those that only repeat the sentences of better ones."""
    words, pairs = terms_of(question)
    if not words:
        return []
    rows = database.execute(_SEARCH, (any_of(*words, *pairs), count + _MOST_COPIES)).fetchall()
    rows = list(itertools.islice(_without_copies(rows), count))
    covered = coverage(_worth(database, words), [(topic, text) for _, topic, text, *_ in rows])
    return [
        Hit(Passage(text, *json.loads(layout)), source_of(path), unit, score / rows[0][0], shares)
        for (score, _, text, layout, unit, path), shares in zip(rows, covered, strict=True)
    ]


def _without_copies(rows: list[tuple]) -> Iterator[tuple]:
    seen: set[str] = set()
    for row in rows:
        sentences = [sentence.strip() for sentence in sentences_of(row[2])]
        if not seen.issuperset(sentences):
            seen.update(sentences)
            yield row


def _worth(database: sqlite3.Connection, words: list[str]) -> dict[str, float]:
    query = "SELECT count(*) FROM words WHERE words MATCH ?"
    counts = np.array([database.execute(query, (any_of(word),)).fetchone()[0] for word in words])
    (passages,) = database.execute("SELECT count(*) FROM passages").fetchone()
    return dict(zip(words, rarity(passages + FILLERS, counts), strict=True))
