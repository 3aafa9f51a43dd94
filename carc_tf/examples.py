"""A question about a passage, as a file gives it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """One question. `starts[i]` is where the file says `answers[i]` begins, if it says so."""

    id: str
    question: str
    context: str
    answers: tuple[str, ...] = ()
    starts: tuple[int | None, ...] = ()
