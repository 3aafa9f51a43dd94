"""Finding cloze questions in files, folders and archives, and streaming them."""

import contextlib
import itertools
import logging
import os
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from cloze_reader.formats import parse_cbt, parse_news
from cloze_reader.questions import Question
from cloze_reader.rows import begins_rows, parse_rows
from reader_core.errors import InputError, naming, require_path
from reader_core.files.digests import file_digest, value_digest
from reader_core.files.opening import numbered_lines, opened, unpacking

logger = logging.getLogger(__name__)

SPLITS = ("train", "valid", "test")
KINDS = ("NE", "CN")

_NEWS_FOLDERS = {"training": "train", "validation": "valid", "test": "test"}
_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz")
_MOST_MALFORMED_AHEAD = 100  # of the sound ones, so that a foreign file is refused at once


def read_questions(
    path: str | os.PathLike[str], split: str | None = None, kind: str | None = None
) -> Iterator[Question]:
    """Yield the questions of a CBT file, a `.question` file, or a folder or archive of either.
    A file may also hold Hugging Face's rows of CBT, as JSON Lines, JSON or CSV.

    From a whole data set, `split` picks "train", "valid" or "test", and `kind` CBT's "NE" or "CN".
    """
    skipped = Skipped()
    yield from questions_in(require_path(path, "questions"), split, kind, skipped)
    if skipped.count:
        logger.warning("%s", skipped)


class Skipped:
    """The malformed questions of a file."""

    count, first = 0, ""

    def __str__(self) -> str:
        return f"Malformed questions skipped: {self.count:,} (first at {self.first})"


def questions_in(
    path: Path, split: str | None, kind: str | None, skipped: Skipped
) -> Iterator[Question]:
    """Malformed questions are counted. Where they are the most, the file is of another kind."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    well_formed = 0
    with naming(path), unpacking():
        for name, file in _files(path, _Picker(split, kind)):
            with naming(name) if name else contextlib.nullcontext():
                for parsed in _parse(PurePosixPath(name or path.name), file):
                    if isinstance(parsed, Question):
                        well_formed += 1
                        yield parsed
                        continue
                    skipped.count += 1
                    skipped.first = skipped.first or ": ".join(
                        filter(None, map(str, (path, name, parsed)))
                    )
                    if skipped.count > well_formed + _MOST_MALFORMED_AHEAD:
                        break
    if skipped.count > well_formed:
        raise InputError(skipped.first)
    if not well_formed:
        wanted = " ".join(filter(None, [kind, split])) if _is_collection(path) else ""
        raise InputError(f"{path}: it has no {wanted + ' ' if wanted else ''}questions")


def fingerprint(path: Path) -> str:
    """Changes when the content does. A folder's files are too many to read, so their stats do."""
    if not path.is_dir():
        return file_digest(path)
    digest = ""
    for name in _names_in(path):
        stats = (path / name).stat()
        digest = value_digest(digest, name, stats.st_size, stats.st_mtime_ns)
    return digest


class _Picker:
    """Decides by its name whether a file of a data set is wanted, and refuses a mixture."""

    def __init__(self, split: str | None, kind: str | None) -> None:
        self.split, self.kind = split, kind
        self._taken: set[str | None] = set()

    def __call__(self, name: str) -> bool:
        path, kind = PurePosixPath(name), None
        if path.name.startswith("."):
            return False
        if path.suffix.lower() == ".question":
            split = _NEWS_FOLDERS.get(path.parent.name)
        elif (
            path.name.startswith("cbt")
            and path.suffix.lower() == ".txt"
            and path.parent.name != "stats"
        ):
            parts = path.name.replace(".", "_").split("_")  # cbtest_NE_valid_2000ex.txt
            kind, split = parts[1], parts[min(2, len(parts) - 1)]
            if kind not in KINDS or split not in SPLITS or self.kind not in (None, kind):
                return False
        else:
            return False
        if split and self.split not in (None, split):
            return False
        self._taken.add(name if kind else split)
        if len(self._taken) > 1:
            raise InputError(
                "it has several sets of questions: choose a kind and a split, or a file"
            )
        return True


def _is_collection(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith((".zip", *_TAR_SUFFIXES))


def _files(path: Path, wanted: _Picker) -> Iterator[tuple[str, IO[bytes]]]:
    if not _is_collection(path):
        with opened(path) as file:
            yield "", file
    elif path.is_dir():
        for name in filter(wanted, _names_in(path)):
            with (path / name).open("rb") as file:
                yield name, file
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for name in filter(wanted, zipped.namelist()):
                with zipped.open(name) as file:
                    yield name, file
    else:
        with tarfile.open(path, "r:*") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or it keeps them all
                if member.isfile() and wanted(member.name):
                    yield member.name, archive.extractfile(member)  # type: ignore[misc]


def _names_in(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        prefix = Path(parent).relative_to(folder).as_posix()
        yield from (f"{prefix}/{name}".removeprefix("./") for name in sorted(names))


def _parse(name: PurePosixPath, file: IO[bytes]) -> Iterator[Question | InputError]:
    lines = itertools.dropwhile(lambda line: line[1].isspace(), numbered_lines(file, name))
    if name.suffix.lower() == ".question":
        try:
            yield parse_news(lines, name.stem)
        except InputError as error:
            yield error
    elif first := next(lines, None):
        whole = itertools.chain([first], lines)
        yield from parse_rows(first[1], whole) if begins_rows(first[1]) else parse_cbt(whole)
