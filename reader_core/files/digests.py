"""Naming files and values by their content."""

import functools
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np


def file_digest(path: Path) -> str:
    now = path.stat()
    return _digest(path.resolve(), now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns)


@functools.lru_cache
def _digest(path: Path, *_: int) -> str:
    """Kept while the file is unchanged, since a run asks several times of gigabytes of vectors."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def arrays_digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def value_digest(*values: object) -> str:
    """The SHA-256 of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
