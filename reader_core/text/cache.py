"""Prepared data in h5py files, named by the content and settings that they come from."""

import contextlib
import io
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from reader_core.files import cache_folder, replacing, value_digest

logger = logging.getLogger(__name__)

Fields = Mapping[str, Any]  # NumPy arrays, or values that JSON can hold


def cache_path(kind: str, key: object) -> Path:
    return cache_folder() / f"{kind}-{value_digest(key)[:32]}.h5"


def cached(kind: str, key: object, prepare: Callable[[], Fields]) -> Fields:
    """What `prepare` returns, from the cache if `key` has been seen before."""
    path = cache_path(kind, key)
    try:
        return _read(path)
    except OSError:  # absent or damaged
        fields = prepare()
    try:
        _write(path, fields)
    except OSError as error:
        logger.warning("Prepared data is not cached: %s", error)
    return fields


def _read(path: Path) -> Fields:
    with h5py.File(path) as file:
        return {
            name: json.loads(stored[()]) if stored.shape == () else stored[()]
            for name, stored in file.items()
        }


def _write(path: Path, fields: Fields) -> None:
    with writing(path) as draft, h5py.File(draft, "w") as file:
        for name, value in fields.items():
            file[name] = value if isinstance(value, np.ndarray) else json.dumps(value)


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
def writing(path: Path) -> Iterator[Draft]:
    """A file for h5py to write, which takes the place of `path` only if all of it was written."""
    with replacing(path) as place, Draft(place, "w+") as draft:
        try:
            yield draft
        finally:
            draft.check()
