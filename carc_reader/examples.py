"""A question about a passage, as a file or a program gives it."""

import numbers
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reader_core.errors import InputError, require_text
from reader_core.text.tokens import is_blank


@dataclass(frozen=True, slots=True)
class Example:
    """One question. `starts[i]` is where the file says `answers[i]` begins, if it says so.

    It is `unanswerable` if its file marks it so, and `place` is where it stands there. Passages
    with one `title` are of one article.

    `context` is the passage, and `id` is what a prediction goes by.
    """

    id: str
    question: str
    context: str
    answers: tuple[str, ...] = ()
    starts: tuple[int | None, ...] = ()
    unanswerable: bool = field(default=False, compare=False, repr=False, kw_only=True)
    title: str = field(default="", compare=False, repr=False, kw_only=True)
    place: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        for name in ("question", "context"):
            if is_blank(require_text(name, getattr(self, name))):
                raise InputError(f"the {name} is empty")
        answers = tuple(require_text("answer", answer) for answer in several(self.answers))
        object.__setattr__(self, "answers", answers)
        object.__setattr__(self, "starts", tuple(map(_start, several(self.starts))))

    def asks_as(self, other: "Example") -> bool:
        return (self.question, self.context) == (other.question, other.context)


def counted(examples: Sequence[Example]) -> str:
    """How many they are, and where the first few stand."""
    places = "; ".join(example.place or f"id {example.id!r}" for example in examples[:3])
    return f"{len(examples):,} ({places}{'; …' if len(examples) > 3 else ''})" if examples else "0"


def several(given: Any) -> Iterable:
    """A text is one value, and never one for each of its letters."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        return given
    return () if given is None else (given,)


def _start(given: object) -> int | None:
    if given is not None and not isinstance(given, numbers.Integral):
        raise InputError(f"an answer's start must be a whole number, not {reprlib.repr(given)}")
    return None if given is None else int(given)
