"""Writing an HDF5 file whole or not at all, even on a full disk."""

import contextlib
import functools
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reader_core.files.writing import replacing


class Draft(io.FileIO):
    """HDF5 crashes after a failed write, so it is never told of one. `check` raises it."""

    error: OSError | None = None

    def write(self, content: Any) -> int:
        rest = whole = memoryview(content).cast("B")
        with self._noting_failure():
            while rest:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._noting_failure():
            super().truncate(size)
        return size or 0

    def check(self) -> None:
        if self.error:
            raise self.error

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error


@contextlib.contextmanager
def drafting(path: Path, permissions: int = 0o666) -> Iterator[Draft]:
    """For `h5py.File(draft, "w")`. It takes the place of `path` only if all of it was written."""
    opener = functools.partial(os.open, mode=permissions)
    with replacing(path) as place, Draft(place, "w+", opener=opener) as draft:
        try:
            yield draft
        finally:
            draft.check()
