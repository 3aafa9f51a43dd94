"""Label Studio's exports, in which the annotators' answers replace any that were imported."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from carc_reader.data_files.rows.answers import listed, parsed
from carc_reader.data_files.rows.fields import (
    ANSWER_KEYS,
    as_start,
    as_text,
    by_field,
    fields_among,
    key_of,
)
from reader_core.errors import InputError

Record = tuple[str, dict[str, Any]]  # a place, and the values there

_NO_ANSWER = "noanswer", "unanswerable", "impossible", "notanswerable"


class _Result(NamedTuple):
    """What an annotator did with one `control`, on the text that is called `target`."""

    control: str
    target: str
    value: dict[str, Any]


def task_values(task: Mapping[str, Any]) -> dict[str, Any]:
    """A task of the full export, as one row."""
    try:
        annotations = [
            [
                _Result(
                    key_of(x.get("from_name", "")), key_of(x.get("to_name", "")), {**x["value"]}
                )
                for x in annotation["result"] or ()
                if x.get("value")
            ]
            for annotation in task["annotations"] or ()
            if not annotation.get("was_cancelled")
        ]
    except (AttributeError, KeyError, TypeError):
        raise InputError('"annotations" need a list as their "result"') from None
    values = {"id": task.get("id")} | task["data"]
    if answers := [answer for results in annotations for answer in _answers(results, values)]:
        return _with_answers(values, answers)
    choices = (x.value.get("choices") for results in annotations for x in results)
    if any(key_of(str(choice)) in _NO_ANSWER for ticked in choices for choice in listed(ticked)):
        return _with_answers(values, [])
    return {"answer": None} | values if by_field(values).get("answer") is None else values


def flat_rows(records: list[Record]) -> Iterator[Record]:
    """A flat export has a row for each annotator, with the imported values repeated in each."""
    marked_rows = [_marked(values) for _, values in records]
    replaced = {
        _imported(values) for (_, values), row in zip(records, marked_rows, strict=True) if row
    }
    for (place, values), row in zip(records, marked_rows, strict=True):
        if row or "annotation_id" not in values or _imported(values) not in replaced:
            yield place, row or values


def _imported(values: Mapping[str, Any]) -> str:
    fields = by_field(values)
    return repr([fields.get(name) for name in ("id", "question", "answer")])


def _marked(values: Mapping[str, Any]) -> dict[str, Any] | None:
    """The row with its spans as its answers, if it has any. Each control has its own column."""
    answer = fields_among(tuple(values)).get("answer", "")
    results = [
        _Result(key_of(name), "question" if key_of(name).startswith("question") else "", span)
        for name in (values if "annotation_id" in values else [answer, "label"])
        for span in listed(parsed(values.get(name)))
        if isinstance(span, dict) and "start" in span and "end" in span
    ]
    answers = _answers(results, values) if results else []
    if answers or any(result.control == key_of(answer) for result in results):
        return _with_answers(values, answers or None)
    return None


def _answers(results: list[_Result], values: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One annotator's. Of several controls, those that are named for the answer count."""
    context = str(by_field(values).get("context") or "")
    named = [x for x in results if "answer" in x.control and x.value.keys() & {"start", "text"}]
    spans = [_span(result, values) for result in named or results if "start" in result.value]
    if answers := list({repr(span): span for span in spans if span}.values()):
        return answers
    typed = (x.value.get("text") for x in named or results if "start" not in x.value)
    texts = (as_text("answer", text) for entry in typed for text in listed(entry))
    return [{"text": text} for text in texts if text.strip() and (named or text in context)]


def _span(result: _Result, values: Mapping[str, Any]) -> dict[str, Any] | None:
    """None if it is on another text than the passage, such as the question."""
    fields, value = by_field(values), result.value
    start, end = as_start(value["start"]), as_start(value.get("end"))
    where = slice(start, end) if start is not None and end is not None else slice(0)
    in_passage, in_question = (str(fields.get(x) or "")[where] for x in ("context", "question"))
    text = value.get("text", value.get("answer"))
    others = {key_of(name) for name in values if values[name] is not fields.get("context")} - {""}
    if "question" in result.target or result.target in ("q", "query"):
        return None
    if result.target in others and text != in_passage:
        return None
    # An export may leave a span's text out, put a comment there, or spell a line break as \n.
    if text in (None, "", in_passage.replace("\n", "\\n")) or isinstance(text, list):
        text = in_passage
    elif text == in_question != in_passage:
        return None
    return {"text": text, "start": start} if text else None


def _with_answers(values: Mapping[str, Any], answers: list | None) -> dict[str, Any]:
    context = fields_among(tuple(values)).get("context")
    kept = (x for x in values if x == context or key_of(x).rstrip("0123456789") not in ANSWER_KEYS)
    return {name: values[name] for name in kept} | {"answer": answers}
