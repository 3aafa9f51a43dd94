"""Questions in JSON or JSON Lines: SQuAD's, MRQA's and Hugging Face's layouts."""

import json
import re
import reprlib
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from carc_tf.formats.records import Record, as_start
from reader_core.errors import InputError

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)  # a tab or line break pasted into a string is just text
# Stricter than a first bracket, with which the title above a table might begin.
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')
_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]*\s*")


def is_json(path: Path, text: str) -> bool:
    named_so = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    return named_so or bool(_OPENING.match(text))


def json_records(text: str) -> Iterator[Record]:
    for place, value in json_values(text):
        yield from _walk(value, place)


def json_values(text: str) -> Iterator[tuple[str, Any]]:
    """Each top-level value with its place: its line, unless it is the file's only value."""
    start = _skip_space(text, 0)
    line = 1 + text.count("\n", 0, start)
    is_first = True
    while start < len(text):
        value, end = _decode(text, start, line)
        end = _skip_space(text, end)
        yield ("" if is_first and end == len(text) else f"line {line}"), value
        line += text.count("\n", start, end)
        start, is_first = end, False


def answer_pairs(answers: Any, starts: Any = None) -> list[tuple[Any, Any]]:
    """Texts and starts, from a list of objects (SQuAD), an object of lists or bare texts."""
    pairs: list[tuple[Any, Any]] = []
    for answer, start in zip_longest(_as_list(answers), _as_list(starts)):
        if isinstance(answer, dict) and "text" in answer:
            pairs += zip_longest(_as_list(answer["text"]), _as_list(answer.get("answer_start")))
        else:
            pairs.append((answer, start))
    return pairs


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _decode(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cause = _explain(error, start)
        raise InputError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except (RecursionError, ValueError):
        raise InputError(f"line {line}: JSON nested too deep, or with too long a number") from None


def _explain(error: json.JSONDecodeError, start: int) -> str:
    text, position = error.doc, error.pos
    at_the_end = position > start and _UNFINISHED_TOKEN.fullmatch(text, position)
    if at_the_end or error.msg.startswith("Unterminated"):
        return "the JSON is cut short"
    if text.startswith(("]", "}"), position) and text[start:position].rstrip().endswith(","):
        return "JSON allows no comma before a closing bracket"
    return f"not valid JSON at {text[position : position + 20]!r} ({error.msg})"


def _walk(node: Any, place: str, context: Any = None) -> Iterator[Record]:
    """Descend to the questions. The layouts differ only in which levels they leave out."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _walk(item, f"{place}[{index}]", context)
    elif not isinstance(node, dict):
        raise InputError(f"{place or 'top level'}: expected an object, not {reprlib.repr(node)}")
    elif "question" in node:
        yield _record(node, place or "top level", node.get("context", context))
    elif level := next((key for key in ("data", "paragraphs", "qas") if key in node), None):
        inner = f"{place}.{level}" if place.endswith("]") else f"{place}, {level}".lstrip(", ")
        yield from _walk(node[level], inner, node.get("context"))
    elif "header" not in node:  # the first line of an MRQA file
        raise InputError(
            f'{place or "top level"}: no "question", "qas", "paragraphs" or "data" '
            f"among the keys {reprlib.repr(list(node))}"
        )


def _record(fields: dict[str, Any], place: str, context: Any) -> Record:
    if context is None:
        raise InputError(f'{place}: the question has no "context"')
    answers = answer_pairs(fields.get("answers", fields.get("answer")), fields.get("answer_start"))
    if fields.get("is_impossible") is True:
        answers = []
    elif fields.get("detected_answers"):
        try:
            detected = [_detected_answer(each, context) for each in fields["detected_answers"]]
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f'{place}: "detected_answers" need "text" and "char_spans"') from None
        texts = [text for text, _ in detected]
        answers = detected + [pair for pair in answers if pair[0] not in texts]
    # In MRQA files `qid` names the question, and `id` may name its article.
    return Record(place, fields.get("qid", fields.get("id")), fields["question"], context, answers)


def _detected_answer(detected: dict[str, Any], context: str) -> tuple[str, int | None]:
    """MRQA's spans include their end, and were matched without regard to case."""
    text = detected["text"]
    first, last = map(as_start, detected["char_spans"][0])
    span = "" if first is None or last is None else context[first : last + 1]
    return (span if span.lower() == text.lower() else text), first


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
