"""Which files some paths stand for, and whether each has changed."""

import hashlib
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reader_core.errors import InputError
from reader_formats.extraction import files_of_book

MOST_FILES = 200_000


class File(NamedTuple):
    source: str  # its path, as the user would write it
    stamp: str  # which changes whenever the file does
    problem: str = ""


def walk(paths: Sequence[tuple[str, str]], avoided: Path) -> dict[str, File]:
    """Files by their absolute paths, from each root's absolute path and the user's name for it.

    Hidden names are left out, and so is whatever a link leads to a second time or lies within.
    An unzipped EPUB is one file.
    """
    files: dict[str, File] = {}
    seen = {_identity(avoided.stat())}
    waiting = list(reversed(paths))
    links: list[tuple[str, str]] = []
    while waiting or links:  # links go last, so a file is known by its own name
        path, source = (waiting or links).pop()
        try:
            status = os.stat(path)  # noqa: PTH116 (paths cost more than the call)
            if (identity := _identity(status)) in seen and status.st_ino:
                continue
            seen.add(identity)
            if stat.S_ISREG(status.st_mode):
                files[path] = File(source, _stamp(status))
            elif not stat.S_ISDIR(status.st_mode):
                files[path] = File(source, "special", "it is not an ordinary file")
            elif parts := files_of_book(Path(path)):
                files[path] = File(source, _stamp_of_book(parts))
            else:
                prefix = "" if source == "." else source.rstrip(os.sep) + os.sep
                for entry in sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True):
                    if entry.name.startswith("."):
                        continue
                    if not entry.is_symlink():
                        waiting.append((entry.path, prefix + entry.name))
                    elif not Path(path).resolve().is_relative_to(os.path.realpath(entry)):
                        links.append((entry.path, prefix + entry.name))
        except OSError as error:
            files[path] = File(source, f"error {error.errno}", error.strerror or str(error))
        if len(files) + len(waiting) > MOST_FILES:
            raise InputError(f"over the limit of {MOST_FILES:,} files: ask a smaller folder")
    return files


def is_unchanged(path: str, stamp: str) -> bool:
    try:
        parts = files_of_book(Path(path))
        return (_stamp_of_book(parts) if parts else _stamp(Path(path).stat())) == stamp
    except OSError:
        return False


def _stamp(status: os.stat_result) -> str:
    """Moving a folder changes no time of the files in it, so their numbers count too."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _stamp_of_book(parts: list[Path]) -> str:
    stamps = " ".join(_stamp(part.stat()) for part in parts)
    return hashlib.sha256(stamps.encode()).hexdigest()


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
