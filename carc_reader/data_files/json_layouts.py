"""Questions in JSON or JSON Lines: the layouts of SQuAD, MRQA, Hugging Face and Label Studio."""

import json
import re
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from carc_reader.data_files.rows.fields import by_field, listing
from carc_reader.data_files.rows.label_studio import task_values
from reader_core.errors import InputError, naming

_LEVELS = "data", "paragraphs", "qas", "questions"
_SPACE = re.compile(r"[\s\ufeff]*")  # joined files have a byte-order mark each
_DECODER = json.JSONDecoder(strict=False)  # a tab or line break pasted into a string is just text
# Stricter than a first bracket, with which the title above a table might begin.
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')
_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]*\s*")


def is_json(path: Path, text: str) -> bool:
    named_so = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    return named_so or bool(_OPENING.match(text))


def json_values(text: str) -> Iterator[tuple[str, Any]]:
    """Each top-level value with its place: its line, unless it is the file's only value."""
    start = _skip_space(text, 0)
    line = 1 + text.count("\n", 0, start)
    is_first, begun = True, 0
    while start < len(text):
        value, end = _decode(text, start, line)
        end = _skip_space(text, end)
        place = f"line {line}, value {begun + 1}" if begun else f"line {line}"
        yield ("" if is_first and end == len(text) else place), value
        breaks = text.count("\n", start, end)
        line, begun = line + breaks, 0 if breaks else begun + 1
        start, is_first = end, False


def json_questions(node: Any, place: str, outer: dict | None = None) -> Iterator[tuple[str, dict]]:
    """Each question's place and values. The layouts differ in which levels they leave out."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from json_questions(item, f"{place}[{index}]", outer)
    elif not isinstance(node, dict):
        raise InputError(f"{place or 'top level'}: expected an object, not {reprlib.repr(node)}")
    elif "question" in (fields := by_field(node)) and not _holds_objects(fields["question"]):
        # In MRQA files `qid` names the question, and `id` may name its article.
        yield (
            place or "top level",
            (outer or {}) | node | ({"id": node["qid"]} if "qid" in node else {}),
        )
    elif isinstance(node.get("data"), dict) and "annotations" in node:
        with naming(place or "top level"):
            values = task_values(node)
        yield from json_questions(values, place)
    elif level := next((key for key in _LEVELS if key in node), None):
        inner = f"{place}.{level}" if place.endswith("]") else f"{place}, {level}".lstrip(", ")
        here = {name: fields[name] for name in ("context", "title") if fields.get(name) is not None}
        yield from json_questions(node[level], inner, (outer or {}) | here)
    elif "header" not in node:  # the first line of an MRQA file
        raise InputError(f'{place or "top level"}: no "question" among the keys {listing(node)}')


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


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
