"""Keeps compiled loops on disk, in the folder that Numba chooses, but in files of our own.

Numba's files outlive an edit to any file but the function's own, and one that is cut or can't be
written is an error. Its index is also written before the code, so a full disk revives old code.
"""

import contextlib
import functools
import logging
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from reader_core.files.digests import file_digest, value_digest
from reader_core.files.writing import replacing

logger = logging.getLogger(__name__)


def kept_on_disk(function: Any) -> Any:
    """What `cache=True` is for. `function` is a Numba dispatcher or `CFunc`, not yet compiled."""
    try:
        function._cache = _Cache(function.__wrapped__)
    except RuntimeError:  # Numba found no folder that it may write
        _warn_of_no_cache("no folder for them can be written")
    return function


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        stamp = _stamp(Path(function.__code__.co_filename).parent)
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except OSError as error:
            _warn_of_no_cache(f"{self.cache_path}: {error.strerror}")


class _Files:
    """A file for each key, which is a signature and a processor. zlib's checksum shows damage."""

    def __init__(self, folder: Path, name: str, stamp: str) -> None:
        self.folder, self.name, self.stamp = folder, name, stamp

    def load(self, key: tuple) -> Any:
        try:
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, zlib.error):
            return None  # so it is compiled, and saved anew

    def save(self, key: tuple, code: Any) -> None:
        for path in self.folder.glob("*.nb[ci]"):
            if self.stamp not in path.name:
                with contextlib.suppress(OSError):  # gone already, or another user's
                    path.unlink()
        with replacing(self._path(key)) as draft:
            draft.write_bytes(zlib.compress(serialize.dumps(code)))

    def _path(self, key: tuple) -> Path:
        return self.folder / f"{self.name}.{self.stamp}.{value_digest(repr(key))[:16]}.nbc"


@functools.cache  # an edit made while this process runs is not in its code
def _stamp(sources: Path) -> str:
    modules = sorted(sources.glob("[!.]*.py"))  # editors keep hidden files there
    return value_digest(numba.__version__, *map(file_digest, modules))[:16]


@functools.cache  # once, and not for each function
def _warn_of_no_cache(cause: str) -> None:
    logger.warning(
        "The CPU's compiled loops can't be kept (%s), so each start compiles them again. "
        "NUMBA_CACHE_DIR names another folder.",
        cause,
    )
