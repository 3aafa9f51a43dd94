"""The names that a field goes by, in every format, and the values that it may have."""

import functools
import numbers
import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from reader_core.errors import InputError

# Best first. Case, spacing and punctuation don't count, and a name serves the first field that
# wants it: "text" is the answer only beside a context, and "answer" a prediction only in a file
# of predictions.
NAMES = {
    "id": "id qid question_id",
    "question": "question questions query",
    "context": "context contexts passage paragraph text",
    "prediction": "predicted_answer prediction_text prediction predictions best_span_str",
    "answer": "answer answers answer_text answers.text answer_1 text",
    "start": "answer_start answers.answer_start start",
    "unanswerable": "is_impossible unanswerable",
    "title": "title",
}


def key_of(name: str) -> str:
    """ "Answer start:" gives answerstart."""
    return re.sub(r"[\W_]+", "", name).lower()


ANSWER_KEYS = {
    key_of(x) for field in ("answer", "start", "unanswerable") for x in NAMES[field].split()
}


@functools.lru_cache(maxsize=256)
def fields_among(names: tuple[str, ...]) -> dict[str, str]:
    """The name that each field has here. Further answers are the fields answer2, answer3, …"""
    free = {key_of(name): name for name in reversed(names)}
    fields = {}
    for field, known in NAMES.items():
        if key := next((key for key in map(key_of, known.split()) if key in free), None):
            fields[field] = free.pop(key)
    further = (name for name in names if re.fullmatch(r"answer\d+", key_of(name)))
    return fields | {key_of(name): name for name in further if key_of(name) in free}


def by_field(values: Mapping[str, Any]) -> dict[str, Any]:
    return {field: values[name] for field, name in fields_among(tuple(values)).items()}


def listing(names: Iterable[str]) -> str:
    return ", ".join(map(reprlib.repr, list(names)[:20]))


def as_text(field: str, value: object) -> str:
    """Numbers count as text, since exporters write the answer "1914" as one."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    raise InputError(f"the {field} must be text, not {reprlib.repr(value)}")


def as_start(value: Any) -> int | None:
    """An unreadable start counts as missing: the answer is then searched for, as a repair."""
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value):  # as a sheet shows it
        value = value.replace(",", "")
    try:
        return int(float(value))
    except (TypeError, ValueError, OverflowError):
        return None
