"""Word vectors in the text format of GloVe, word2vec and fastText."""

import contextlib
import itertools
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from reader_core.errors import InputError, naming
from reader_core.files.opening import numbered_lines, opened, unpacking
from reader_core.text.vocabulary import Vocabulary, spellings


class Vectors(NamedTuple):
    words: list[str]
    table: np.ndarray  # (words, dimensions)


def read_vectors(path: Path, wanted: Sequence[str], frequent: int) -> Vectors:
    """Keep the file's first `frequent` words, then those that the `wanted` words resolve to."""
    candidates = {spelling for word in wanted for spelling in spellings(word)}
    found: dict[str, np.ndarray] = {}
    with naming(path), _open(path) as file:
        for number, word, numbers in _entries(numbered_lines(file, path)):
            if word not in found and (len(found) < frequent or word in candidates):
                found[word] = _parse(numbers, number)
    if not found:
        raise InputError(f"{path}: it has no vector for any word of the data")
    whole = Vocabulary(found)
    resolved = (whole.words[number - 1] for number in whole.ids(wanted) if number)
    words = list(dict.fromkeys(itertools.chain(whole.words[:frequent], resolved)))
    return Vectors(words, np.stack([found[word] for word in words]))


@contextlib.contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() != ".zip":
        with opened(path) as file:
            yield file
        return
    with unpacking(), zipfile.ZipFile(path) as archive:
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
    dimensions = promised = rows = too_long = first = number = 0
    for number, raw in lines:
        if not (line := raw.rstrip().replace("\t", " ")):
            continue
        if "  " in line:
            line = re.sub("  +", " ", line)
        if not dimensions:
            first, fields = number, line.split(" ")
            if len(fields) == 2 and all(map(str.isdecimal, fields)):  # word2vec's header
                promised, dimensions = map(int, fields)
                continue
            if not (dimensions := _count_numbers(line)):
                raise InputError(f"line {number} is not a word and its numbers")
        spaces, rows = line.count(" "), rows + 1
        *word, numbers = line.split(" ", max(spaces - dimensions, 0) + 1)  # a word may hold spaces
        found = _count_numbers(line) if spaces != dimensions else dimensions
        # A word may end in a number, but not one of the first two, or two words in a row.
        too_long = too_long + 1 + (rows <= 2) if found > dimensions else 0
        if found < dimensions or too_long >= 2:
            raise InputError(f"line {number} has {found} numbers, not {dimensions} as line {first}")
        yield number, " ".join(word), numbers
    if rows < promised:
        raise InputError(
            f"line {number}: it is cut short, with {rows:,} of the {promised:,} rows that its "
            "header promises"
        )


def _count_numbers(line: str) -> int:
    return len(list(itertools.takewhile(_is_number, reversed(line.split(" ")[1:]))))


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
