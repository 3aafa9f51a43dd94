"""Word vectors in the text format of GloVe, word2vec and fastText."""

import codecs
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
from reader_core.vocabulary import Vocabulary, spellings

LONGEST_LINE = 1_000_000  # bytes


class Vectors(NamedTuple):
    words: list[str]
    table: np.ndarray  # (words, dimensions)


def read_vectors(path: Path, wanted: Sequence[str], frequent: int) -> Vectors:
    """Keep the file's first `frequent` words, then those that the `wanted` words resolve to."""
    candidates = {spelling for word in wanted for spelling in spellings(word)}
    found: dict[str, np.ndarray] = {}
    try:
        with _open(path) as file:
            for number, word, numbers in _entries(file):
                if word not in found and (len(found) < frequent or word in candidates):
                    found[word] = _parse(numbers, number)
    except (ValueError, EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile) as error:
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
            raise ValueError(f"it holds {len(names)} vector files {names}: unzip the one you want")
        with archive.open(names[0]) as file:
            yield file


def _entries(file: IO[bytes] | gzip.GzipFile) -> Iterator[tuple[int, str, bytes]]:
    """Each line's number, word and unparsed numbers: most lines are never needed."""
    dimensions = too_long = 0
    for number, raw in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), start=1):
        if len(raw) == LONGEST_LINE:
            raise ValueError(f"line {number} is over {LONGEST_LINE:,} bytes long")
        line = raw.removeprefix(codecs.BOM_UTF8).rstrip().replace(b"\t", b" ")
        if not line:
            continue
        if not dimensions:
            fields = line.split(b" ")
            if len(fields) == 2 and all(map(bytes.isdigit, fields)):  # word2vec's header
                dimensions = int(fields[1])
                continue
            dimensions = len(list(itertools.takewhile(_is_number, reversed(fields[1:]))))
            if not dimensions:
                raise ValueError(f"line {number} is not a word and its numbers in UTF-8 text")
        spaces = line.count(b" ")
        if spaces < dimensions:
            raise ValueError(f"line {number} has {spaces} numbers, not {dimensions}")
        *word, numbers = line.split(b" ", spaces - dimensions + 1)  # a word may hold spaces
        # One word may end in a number, but two in a row mean that the first line was short.
        too_long = too_long + 1 if len(word) > 1 and _is_number(word[-1]) else 0
        if too_long == 2:
            raise ValueError(f"line {number} has {spaces} numbers, not {dimensions} like the first")
        try:
            yield number, b" ".join(word).decode(), numbers
        except UnicodeDecodeError:
            raise ValueError(f"line {number} is not UTF-8 text") from None


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _parse(numbers: bytes, line_number: int) -> np.ndarray:
    with contextlib.suppress(ValueError):
        vector = np.array(numbers.split(b" "), np.float32)
        if np.isfinite(vector).all():
            return vector
    raise ValueError(f"line {line_number} has a value that is not a finite number")
