"""Plain text files."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reader_core.errors import InputError

LONGEST_TEXT = 20_000_000  # characters
LONGEST_LINE = 10_000_000


def read_passage(path: Path) -> str:
    """A UTF-8 file's text with its line ends as they are, since answers are offsets into it."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(LONGEST_TEXT + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as plain text in UTF-8") from None
    if "\0" in text or text.startswith("%PDF"):
        raise InputError(f"{path}: binary data or UTF-16; save it as plain text in UTF-8")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{path}: over the limit of {LONGEST_TEXT:,} characters")
    return text


def numbered_lines(file: Any) -> Iterator[tuple[int, str]]:
    """The lines of an open binary file of UTF-8, from 1, without holding more than one."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    try:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), start=1):
            if len(line) == LONGEST_LINE:
                raise InputError(f"line {number} is over {LONGEST_LINE:,} characters long")
            yield number, line
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as plain text in UTF-8") from None
