"""The retriever: a full-text index of some files, in the cache, that keeps up with them."""

import contextlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from carc_reader.documents.formats.extraction import FORMATS, read_paragraphs, suffix_of
from carc_reader.documents.formats.paragraphs import Paragraph, Places
from carc_reader.documents.passages import passages_of
from carc_reader.documents.sentences import best_sentence_scores
from carc_reader.documents.terms import query_for, searchable
from carc_reader.documents.walking import File, walk
from reader_core.cache_folder import cache_folder
from reader_core.errors import InputError
from reader_core.files import value_digest

logger = logging.getLogger(__name__)

VERSION = 1  # in the index's name: raise it when the same files would be indexed in another way

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, unit TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, file INTEGER, topic TEXT, text TEXT, places TEXT);
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    topic, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
"""
_SEARCH = """
SELECT -rank, text, places, unit, path
FROM (SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?) AS found
JOIN passages ON passages.id = found.rowid JOIN files ON files.id = file ORDER BY rank, path
"""
_SENTENCE_WEIGHT = 1.5  # against the passage's BM25; chosen on training articles
_COMMIT_SECONDS = 2  # of work that a kill may lose

Result = TypeVar("Result")


class Hit(NamedTuple):
    score: float  # the passage's BM25, and its best sentence's match
    text: str
    places: Places
    unit: str
    source: str


class Contents(NamedTuple):
    files: int
    passages: int
    skipped: dict[str, str]  # each source that can't be read, and why


class Index:
    """Each operation has its own connection, so threads and forked workers may share it."""

    def __init__(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if not path.exists():
                raise InputError(f"{path}: there is no such file or folder")
        self._roots = sorted((str(path.resolve()), str(path)) for path in paths)
        name = value_digest(VERSION, sorted(dict(self._roots)))[:32]
        self.path = cache_folder().resolve() / "documents" / f"{name}.sqlite"
        self._files: dict[str, File] = {}
        self._indexed: dict[str, File] | None = None  # as of the last refresh that ended

    def refresh(self) -> dict[str, str]:
        """Take in what was added, changed or deleted. Returns the files newly skipped, and why."""
        return self._with_database(self._refresh)

    def search(self, questions: Sequence[str], count: int) -> list[list[Hit]]:
        """Each question's best passages, best first."""

        def hits(database: sqlite3.Connection, query: str) -> Iterator[Hit]:
            for score, text, places, unit, path in database.execute(_SEARCH, (query, count)):
                yield Hit(score, text, json.loads(places), unit, self._source(path))

        queries = list(map(query_for, questions))
        found = self._with_database(lambda own: [[*hits(own, q)] if q else [] for q in queries])
        return list(map(_reranked, questions, found))

    def contents(self) -> Contents:
        def count(database: sqlite3.Connection) -> Contents:
            problems = database.execute("SELECT path, problem FROM files ORDER BY path").fetchall()
            skipped = {self._source(path): problem for path, problem in problems if problem}
            (passages,) = database.execute("SELECT count(*) FROM passages").fetchone()
            return Contents(len(problems) - len(skipped), passages, skipped)

        return self._with_database(count)

    def _source(self, stored: bytes) -> str:
        path = os.fsdecode(stored)
        return self._files[path].source if path in self._files else path

    def _with_database(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            try:
                with self._opened() as database:
                    return work(database)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 255 not in (
                    sqlite3.SQLITE_CORRUPT,
                    sqlite3.SQLITE_NOTADB,
                ):
                    raise
                logger.warning("The index is damaged, and is made again")
            with self._opened(afresh=True) as database:
                self._refresh(database)
                return work(database)
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"{self.path}: {error}; CARC_CACHE can name another folder") from error

    @contextlib.contextmanager
    def _opened(self, afresh: bool = False) -> Iterator[sqlite3.Connection]:
        import filelock

        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it copies the user's text
        lock = filelock.FileLock(self.path.with_suffix(".lock"))
        try:
            held = lock.acquire(timeout=3)
        except filelock.Timeout:
            logger.info("Waiting for another process that is using the same index")
            held = lock.acquire()
        with held:
            if afresh:
                self.path.unlink()
            with contextlib.closing(sqlite3.connect(self.path)) as database:
                database.executescript(_SCHEMA)
                yield database

    def _refresh(self, database: sqlite3.Connection) -> dict[str, str]:
        self._files = files = walk(self._roots, avoided=self.path.parent)
        (count,) = database.execute("SELECT count(*) FROM files").fetchone()
        if files == self._indexed and count == len(files):  # the index may have been deleted
            return {}
        kept, skipped = set(), {}
        for number, stored, stamp in database.execute(
            "SELECT id, path, stamp FROM files"
        ).fetchall():
            if (path := os.fsdecode(stored)) in files and files[path].stamp == stamp:
                kept.add(path)
            else:
                _remove(database, number)
        if new := [path for path in files if path not in kept]:
            from reader_core.progress import progress_bar

            named, saved = dict(self._roots), time.monotonic()
            with progress_bar("Indexing", range(len(new))) as advance:
                for path in new:
                    if problem := _add(database, Path(path), files[path], path in named):
                        skipped[files[path].source] = problem
                    if time.monotonic() - saved > _COMMIT_SECONDS:
                        database.commit()
                        saved = time.monotonic()
                    advance("")
        database.commit()
        self._indexed = files
        return skipped


def _reranked(question: str, hits: list[Hit]) -> list[Hit]:
    matches = best_sentence_scores(question, [hit.text for hit in hits])
    scored = (
        hit._replace(score=hit.score + _SENTENCE_WEIGHT * match)
        for hit, match in zip(hits, matches, strict=True)
    )
    return sorted(scored, key=lambda hit: -hit.score)


def _add(database: sqlite3.Connection, path: Path, file: File, is_named: bool) -> str:
    """Returns why the file can't be read, if it can't. One that the user named may be any text."""
    paragraphs: list[Paragraph] = []
    unit, problem = "", file.problem
    if not (problem or is_named or suffix_of(path) in FORMATS):
        problem = "it is not text, Markdown, HTML, PDF or docx"
    try:
        if not problem:
            paragraphs, unit = read_paragraphs(path)
    except (InputError, OSError) as error:
        problem = getattr(error, "strerror", None) or str(error)
    row = os.fsencode(path), file.stamp, unit, problem
    number = database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    name = os.fsencode(path.stem).decode(errors="replace")
    for text, places, heading in passages_of(paragraphs):
        topic = f"{name} {heading}"
        own = number, topic, text, json.dumps(places)
        passage = database.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", own).lastrowid
        words = passage, searchable(topic), searchable(text)
        database.execute("INSERT INTO words (rowid, topic, text) VALUES (?, ?, ?)", words)
    return problem


def _remove(database: sqlite3.Connection, file: int) -> None:
    """The table of words keeps no text, so it has to be told what to forget."""
    passages = database.execute("SELECT id, topic, text FROM passages WHERE file = ?", (file,))
    database.executemany(
        "INSERT INTO words (words, rowid, topic, text) VALUES ('delete', ?, ?, ?)",
        [(number, searchable(topic), searchable(text)) for number, topic, text in passages],
    )
    database.execute("DELETE FROM passages WHERE file = ?", (file,))
    database.execute("DELETE FROM files WHERE id = ?", (file,))
