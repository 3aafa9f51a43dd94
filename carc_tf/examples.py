"""A question about a passage, as a file gives it, and where its answer really is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from reader_core.errors import InputError

# Kana and Han are written without spaces, so a word can end after any one of them.
_INSIDE_A_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]{2}")


@dataclass(frozen=True, slots=True)
class Example:
    """One question. `starts[i]` is where the file says `answers[i]` begins, if it says so."""

    id: str
    question: str
    context: str
    answers: tuple[str, ...] = ()
    starts: tuple[int | None, ...] = ()

    def __post_init__(self) -> None:
        _require_text("question", self.question)
        _require_text("context", self.context)


class Location(NamedTuple):
    """`context[start:end]` is the answer. It is `repaired` if we had to search for it."""

    start: int
    end: int
    repaired: bool


def locate_answer(example: Example) -> Location | None:
    """Find the first of the example's answers that occurs in its context.

    A right start is kept. A wrong or missing one moves to the nearest occurrence, and whole words
    come first, so that "1" is not found in "1914".
    """
    for answer, start in zip_longest(example.answers, example.starts):
        if answer and answer.strip() and (location := _locate(example.context, answer, start)):
            return location
    return None


def _locate(context: str, answer: str, start: int | None) -> Location | None:
    if start is not None and start >= 0 and context.startswith(answer, start):
        return Location(start, start + len(answer), repaired=False)
    return min(
        _occurrences(context, answer.strip()),
        key=lambda found: (_splits_a_word(context, found), abs(found.start - (start or 0))),
        default=None,
    )


def _occurrences(context: str, answer: str) -> Iterator[Location]:
    start = -1
    while (start := context.find(answer, start + 1)) >= 0:
        yield Location(start, start + len(answer), repaired=True)


def _splits_a_word(context: str, location: Location) -> bool:
    edges = (location.start, location.end)
    return any(edge > 0 and _INSIDE_A_WORD.match(context, edge - 1) for edge in edges)


def _require_text(field: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"the {field} must be text, not {type(value).__name__}")
    if not value or value.isspace():
        raise InputError(f"the {field} is empty")
