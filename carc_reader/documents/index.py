"""The retriever: a full-text index of some files, in the cache, that keeps up with them."""

import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from carc_reader.documents.database import add, keep_only, prepare
from carc_reader.documents.index_files import IndexFiles, remove_orphans, stored_indexes
from carc_reader.documents.searching import Hit, hits
from carc_reader.documents.walking import File, is_unchanged, walk
from reader_core.errors import InputError

logger = logging.getLogger(__name__)

_COMMIT_SECONDS = 2  # of work that a kill may lose
_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB

Result = TypeVar("Result")


class Problem(NamedTuple):
    source: str
    cause: str
    is_skipped: bool  # or else the rest of the file is read

    def __str__(self) -> str:
        return f"{self.source} is {'skipped' if self.is_skipped else 'read in part'}: {self.cause}"


class Contents(NamedTuple):
    files: int  # that are read
    passages: int
    problems: list[Problem]


class Index:
    """Each operation has its own connection, so threads and forked workers may share it."""

    def __init__(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if not path.exists():
                raise InputError(f"{path}: there is no such file or folder")
        self._paths = [(path.absolute(), str(path)) for path in paths]
        self._follow_links()
        self._files: dict[str, File] = {}
        self._indexed: dict[str, File] | None = None  # as of the last refresh that ended

    @property
    def path(self) -> Path:
        return IndexFiles.of(self._roots).database

    def refresh(self) -> list[Problem]:
        """Take in what was added, changed or deleted. Returns the problems that are new."""
        self._follow_links()
        return self._with_database(self._refresh)

    def search(self, questions: Sequence[str], count: int) -> list[list[Hit]]:
        """Each question's best passages, best first."""
        return self._with_database(
            lambda database: [
                hits(database, question, count, self._source) for question in questions
            ]
        )

    def contents(self) -> Contents:
        def count(database: sqlite3.Connection) -> Contents:
            (files,) = database.execute("SELECT count(*) FROM files WHERE unit != ''").fetchone()
            (passages,) = database.execute("SELECT count(*) FROM passages").fetchone()
            return Contents(files, passages, self._problems(database))

        return self._with_database(count)

    def _follow_links(self) -> None:
        self._roots = dict(sorted((os.path.realpath(path), name) for path, name in self._paths))

    def _source(self, stored: bytes) -> str:
        path = os.fsdecode(stored)
        return self._files[path].source if path in self._files else path

    def _problems(self, database: sqlite3.Connection, after: int = 0) -> list[Problem]:
        query = "SELECT path, problem, unit FROM files WHERE problem != '' AND id > ? ORDER BY path"
        rows = database.execute(query, (after,))
        return [Problem(self._source(path), cause, not unit) for path, cause, unit in rows]

    def _with_database(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            try:
                with self._opened() as database:
                    return work(database)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 255 not in _DAMAGE:
                    raise
                logger.warning("The index is damaged, and is made again")
            with self._opened(afresh=True) as database:
                self._refresh(database)
                return work(database)
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"{self.path}: {error}; CARC_CACHE can name another folder") from error

    @contextlib.contextmanager
    def _opened(self, afresh: bool = False) -> Iterator[sqlite3.Connection]:
        with (stored := IndexFiles.of(self._roots)).locked():
            if afresh:
                stored.database.unlink()
            stored.create(self._roots)
            with stored.connected() as database:
                prepare(database)
                yield database

    def _refresh(self, database: sqlite3.Connection) -> list[Problem]:
        self._files = files = walk(list(self._roots.items()), avoided=self.path.parent)
        (count,) = database.execute("SELECT count(*) FROM files").fetchone()
        if files == self._indexed and count == len(files):  # the index may have been deleted
            return []
        kept = keep_only(database, lambda path, stamp: path in files and files[path].stamp == stamp)
        self._tidy_others()
        (last,) = database.execute("SELECT ifnull(max(id), 0) FROM files").fetchone()
        if new := [path for path in files if path not in kept]:
            from reader_core.progress import progress_bar

            saved = time.monotonic()
            with progress_bar("Indexing", range(len(new))) as advance:
                for path in new:
                    add(database, Path(path), files[path], is_named=path in self._roots)
                    if time.monotonic() - saved > _COMMIT_SECONDS:
                        database.commit()
                        saved = time.monotonic()
                    advance("")
        database.commit()
        self._indexed = files
        return self._problems(database, after=last)

    def _tidy_others(self) -> None:
        """What is gone from these paths must not live on in the index of a folder around them."""
        remove_orphans()
        for other in stored_indexes():
            if other.database != self.path and other.overlaps(self._roots):
                in_use_or_damaged = contextlib.suppress(OSError, sqlite3.Error)
                with in_use_or_damaged, other.locked(wait=False), other.connected() as database:
                    keep_only(database, is_unchanged)
