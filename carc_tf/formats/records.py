"""What every layout boils down to, and the checks that make examples of it."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from carc_tf.examples import Example
from carc_tf.formats.text import placing
from reader_core.errors import InputError
from reader_core.files import value_digest


class Record(NamedTuple):
    """A question's values as the file has them, unchecked, and its place in the file."""

    place: str
    id: Any
    question: Any
    context: Any
    answers: list[tuple[Any, Any]]  # text and start


def build_examples(records: Iterable[Record]) -> tuple[list[Example], list[str]]:
    """The examples, and the places of the records that were left out for an empty question."""
    examples, empty = [], []
    places: dict[str, str] = {}
    contexts: dict[str, str] = {}
    for record in with_ids(records):
        with placing(record.place):
            question = as_text("question", record.question)
            if not question.strip():
                empty.append(record.place)
                continue
            context = as_text("context", record.context)
            context = contexts.setdefault(context, context)  # one copy for all its questions
            examples.append(Example(record.id, question, context, *_clean_answers(record.answers)))
        claim_id(record.id, record.place, places)
    return examples, empty


def with_ids(records: Iterable[Record]) -> Iterator[Record]:
    """The records, each with its id as a string, or with a made-up one."""
    made_up: Counter[str] = Counter()
    for record in records:
        with placing(record.place):
            identifier = as_id(record.id) or _make_up_id(record, made_up)
        yield record._replace(id=identifier)


def claim_id(identifier: str, place: str, places: dict[str, str]) -> None:
    """Note in `places` where an id stands, unless it is taken."""
    if identifier in places:
        raise InputError(
            f"the id {identifier!r} is used twice, at {places[identifier]} and at {place}"
        )
    places[identifier] = place


def as_text(field: str, value: object) -> str:
    """Numbers count as text, since exporters write the answer "1914" as one."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    raise InputError(f"the {field} must be text, not {reprlib.repr(value)}")


def as_id(value: object) -> str:
    return as_text("id", value).strip()


def as_start(value: Any) -> int | None:
    """An unreadable start counts as missing: the answer is then searched for, as a repair."""
    try:
        return int(float(value))
    except (TypeError, ValueError, OverflowError):
        return None


def _clean_answers(given: list[tuple[Any, Any]]) -> tuple[tuple[str, ...], tuple[int | None, ...]]:
    answers, starts = [], []
    for value, start in given:
        if (answer := as_text("answer", value)).strip():
            answers.append(answer)
            starts.append(as_start(start))
    return tuple(answers), tuple(starts)


def _make_up_id(record: Record, made_up: Counter[str]) -> str:
    """Name a question by its content, so that it keeps its id when rows are sorted or added."""
    context, question = as_text("context", record.context), as_text("question", record.question)
    # The letter stops a spreadsheet from reading an id such as 12e345 as a number.
    name = "q" + value_digest(context.split(), question.split())[:12]
    made_up[name] += 1
    return name if made_up[name] == 1 else f"{name}-{made_up[name]}"
