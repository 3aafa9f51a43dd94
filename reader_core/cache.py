"""Prepared data in h5py files, named by the content and settings that they come from."""

import json
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import platformdirs

from reader_core.files import replacing, value_digest

logger = logging.getLogger(__name__)

Fields = Mapping[str, Any]  # NumPy arrays, or values that JSON can hold


def cache_path(kind: str, key: object) -> Path:
    folder = os.environ.get("CARC_CACHE") or platformdirs.user_cache_dir("carc-tf")
    return Path(folder) / f"{kind}-{value_digest(key)[:32]}.h5"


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
    with replacing(path) as draft, h5py.File(draft, "w") as file:
        for name, value in fields.items():
            file[name] = value if isinstance(value, np.ndarray) else json.dumps(value)
