"""Word vectors in the text format of GloVe, word2vec and fastText."""

import contextlib
import gzip
import itertools
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from reader_core.errors import InputError
from reader_core.texts import numbered_lines
from reader_core.vocabulary import Vocabulary, spellings


class Vectors(NamedTuple):
    words: list[str]
    table: np.ndarray  # (words, dimensions)


def read_vectors(path: Path, wanted: Sequence[str], frequent: int) -> Vectors:
    """Keep the file's first `frequent` words, then those that the `wanted` words resolve to."""
    candidates = {spelling for word in wanted for spelling in spellings(word)}
    found: dict[str, np.ndarray] = {}
    try:
        with _open(path) as file:
            for number, word, numbers in _entries(numbered_lines(file)):
                if word not in found and (len(found) < frequent or word in candidates):
                    found[word] = _parse(numbers, number)
    except (InputError, EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: {error}") from error
    if not found:
        raise InputError(f"{path}: it has no vector for any word of the data")
    whole = Vocabulary(found)
    resolved = (whole.words[number - 1] for number in whole.ids(wanted) if number)
    words = list(dict.fromkeys(itertools.chain(whole.words[:frequent], resolved)))
    return Vectors(words, np.stack([found[word] for word in words]))


@contextlib.contextmanager
def _open(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if path.suffix.lower() != ".zip":
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if name.endswith((".txt", ".vec")) and not name.startswith("__MACOSX/")
        ]
        if len(names) != 1:
            raise InputError(f"it holds {len(names)} vector files {names}: unzip the one you want")
        with archive.open(names[0]) as file:
            yield file


def _entries(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """Each line's number, word and unparsed numbers: most lines are never needed."""
    dimensions = too_long = 0
    for number, raw in lines:
        if not (line := raw.rstrip().replace("\t", " ")):
            continue
        if not dimensions:
            fields = line.split(" ")
            if len(fields) == 2 and all(map(str.isdecimal, fields)):  # word2vec's header
                dimensions = int(fields[1])
                continue
            dimensions = len(list(itertools.takewhile(_is_number, reversed(fields[1:]))))
            if not dimensions:
                raise InputError(f"line {number} is not a word and its numbers in UTF-8 text")
        spaces = line.count(" ")
        *word, numbers = line.split(" ", max(spaces - dimensions, 0) + 1)  # a word may hold spaces
        # One word may end in a number, but two in a row mean that the first line was short.
        too_long = too_long + 1 if len(word) > 1 and _is_number(word[-1]) else 0
        if spaces < dimensions or too_long == 2:
            raise InputError(f"line {number} has {spaces} numbers, not {dimensions}")
        yield number, " ".join(word), numbers


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _parse(numbers: str, line_number: int) -> np.ndarray:
    with contextlib.suppress(ValueError):
        vector = np.array(numbers.split(" "), np.float32)
        if np.isfinite(vector).all():
            return vector
    raise InputError(f"line {line_number} has a value that is not a finite number")
