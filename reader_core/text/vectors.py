"""Word vectors in the text format of GloVe, word2vec and fastText."""

import contextlib
import itertools
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reader_core.errors import InputError, naming
from reader_core.files.opening import numbered_lines, opened, unpacking
from reader_core.text.vocabulary import Vocabulary, spellings

_TO_TEXT = ".save_word2vec_format('vectors.txt')"
_BINARY_FORMATS = {  # by how they begin
    # A line of two sizes, a word, and bytes that spell no number.
    rb"\d+ \d+\n\S+ (?:[ -~]|(?<![\d ])\n){0,15}[^\t\n\r -~]": (
        "word2vec's binary format; convert it with "
        f"gensim.models.KeyedVectors.load_word2vec_format(FILE, binary=True){_TO_TEXT}"
    ),
    rb"\xba\x16\x4f\x2f": (
        "fastText's binary format; use its .vec file, or convert it with "
        f"gensim.models.fasttext.load_facebook_vectors(FILE){_TO_TEXT}"
    ),
    rb"\x80[\x02-\x05]": (
        "a pickle, as gensim saves; if you trust it, convert it with "
        f"gensim.models.KeyedVectors.load(FILE){_TO_TEXT}"
    ),
    rb"\x93NUMPY": "a NumPy array; write it as text, with a word and its numbers on each line",
    rb"PAR1": (
        "a Parquet file; read it with pandas.read_parquet(FILE), and write it as text, with a word "
        "and its numbers on each line"
    ),
}


class Vectors(NamedTuple):
    words: list[str]
    table: np.ndarray  # (words, dimensions)


def read_vectors(path: Path, wanted: Sequence[str], frequent: int) -> Vectors:
    """Keep the file's first `frequent` words, then those that the `wanted` words resolve to."""
    candidates = {spelling for word in wanted for spelling in spellings(word)}
    kept: dict[str, np.ndarray] = {}
    with naming(path), _open(path) as file:
        _require_text(file.peek(1024))
        for number, word, numbers in _entries(numbered_lines(file, path)):
            if word not in kept and (len(kept) < frequent or word in candidates):
                kept[word] = _parse(numbers, number)
    if not kept:
        raise InputError(f"{path}: it has no vector for any word of the data")
    whole = Vocabulary(kept)
    resolved = (whole.words[number - 1] for number in whole.ids(wanted) if number)
    words = list(dict.fromkeys(itertools.chain(whole.words[:frequent], resolved)))
    return Vectors(words, np.stack([kept[word] for word in words]))


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        with opened(path) as file:
            yield file
        return
    with unpacking(), zipfile.ZipFile(path) as archive:
        held = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        texts = [name for name in held if name.endswith((".txt", ".vec"))]
        names = texts or [name for name in held if name.endswith(".bin")]
        if len(names) != 1:
            raise InputError(f"it holds {len(names)} vector files {names}: unzip the one you want")
        with archive.open(names[0]) as file:
            yield file


def _require_text(beginning: bytes) -> None:
    for signature, advice in _BINARY_FORMATS.items():
        if re.match(signature, beginning):
            raise InputError(f"this is {advice}")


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
        count = _count_numbers(line) if spaces != dimensions else dimensions
        # A word may end in a number, but not one of the first two, or two words in a row.
        too_long = too_long + 1 + (rows <= 2) if count > dimensions else 0
        if count < dimensions or too_long >= 2:
            raise InputError(f"line {number} has {count} numbers, not {dimensions} as line {first}")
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
