"""The files of each index in the cache. They copy the user's text, and go when it does."""

import contextlib
import json
import logging
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from reader_core.files.cache_folder import PRIVATE_FILE, cache_folder, make_private
from reader_core.files.digests import value_digest

logger = logging.getLogger(__name__)

VERSION = 6  # in the index's name: raise it when the same files would be indexed in another way

_NAME = re.compile(r"([0-9a-f]{32})\.(?:sqlite|json|lock)")
_SUFFIXES = ".sqlite", ".sqlite-journal", ".json", ".lock"


class IndexFiles(NamedTuple):
    """A database, and beside it its lock and the list of the paths that it was made from."""

    database: Path

    @classmethod
    def of(cls, roots: Iterable[str]) -> "IndexFiles":
        return cls(_folder() / f"{_name(roots)}.sqlite")

    def roots(self) -> list[str]:
        """Empty if they can't be told, as in another version's index."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            roots = json.loads(self.database.with_suffix(".json").read_bytes())
            if _name(roots) == self.database.stem:
                return roots
        return []

    def is_orphan(self) -> bool:
        roots = self.roots()
        return not (roots and all(map(os.path.exists, roots)))

    def overlaps(self, roots: Iterable[str]) -> bool:
        own_roots = list(map(Path, self.roots()))
        return any(
            a.is_relative_to(b) or b.is_relative_to(a) for a in map(Path, roots) for b in own_roots
        )

    @contextlib.contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """Raises a TimeoutError if the index is in use, and it may not wait."""
        import filelock

        make_private(self.database.parent.parent)
        make_private(self.database.parent)
        lock = filelock.FileLock(self.database.with_suffix(".lock"), mode=PRIVATE_FILE)
        try:
            held = lock.acquire(timeout=3 if wait else 0)
        except filelock.Timeout:
            if not wait:
                raise
            logger.info("Waiting for another process that is using the same index")
            held = lock.acquire()
        with held:
            yield

    def create(self, roots: Iterable[str]) -> None:
        self.database.touch(PRIVATE_FILE)
        if not self.roots():
            (listed := self.database.with_suffix(".json")).touch(PRIVATE_FILE)
            listed.write_text(json.dumps(sorted(roots)))

    def connected(self) -> contextlib.closing[sqlite3.Connection]:
        return contextlib.closing(sqlite3.connect(f"{self.database.as_uri()}?mode=rw", uri=True))

    def remove(self) -> None:
        for suffix in _SUFFIXES:
            self.database.with_suffix(suffix).unlink(missing_ok=True)


def stored_indexes() -> list[IndexFiles]:
    folder = _folder()
    names = (_NAME.fullmatch(path.name) for path in folder.glob("*"))
    return sorted({IndexFiles(folder / f"{match[1]}.sqlite") for match in names if match})


def remove_orphans() -> None:
    """Remove the indexes of paths that were deleted or moved."""
    for index in filter(IndexFiles.is_orphan, stored_indexes()):
        with contextlib.suppress(OSError), index.locked(wait=False):  # in use, or read-only
            if index.is_orphan():  # it may have been only just begun
                index.remove()


def _folder() -> Path:
    return cache_folder().resolve() / "documents"


def _name(roots: Iterable[str]) -> str:
    return value_digest(VERSION, sorted(roots))[:32]
