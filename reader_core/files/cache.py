"""Prepared data in h5py files, named by the content and settings that they come from."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from reader_core.files.cache_folder import PRIVATE_FILE, cache_folder, make_private
from reader_core.files.digests import value_digest
from reader_core.files.hdf5 import Draft, drafting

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


def writing(path: Path) -> AbstractContextManager[Draft]:
    """A draft of a file of the cache, which only the user can read."""
    make_private(path.parent)
    return drafting(path, PRIVATE_FILE)
