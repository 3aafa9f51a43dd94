"""A question's answers, however a tool nests or prints them."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from carc_reader.data_files.rows.fields import as_start, as_text, by_field
from reader_core.errors import InputError

# A list of answers once pandas, Hugging Face or Label Studio has put it in a cell.
_PRINTED = re.compile(r"""\[?\{\s*["']\w+["']:|\[(["'].*["'])?\]$""", re.DOTALL)
_STRING_AND_GAP = re.compile(r"""((["'])(?:\\.|(?!\2)[^\\])*\2)(\s+(?=["']))?""")

Pair = tuple[str, int | None]  # a text and its start


def answers_of(values: Mapping[str, Any], context: str) -> tuple[list[Pair], bool]:
    """The answers, and whether the question is marked as having none."""
    fields = by_field(values)
    if str(fields.get("unanswerable")).strip().lower() in ("true", "yes", "1"):
        return [], True
    given, starts = fields.get("answer"), fields.get("start")
    if isinstance(given, str) and _PRINTED.match(given):
        given, starts = parsed(given), re.findall(r"-?\d+", str(starts))
    if "answer" not in fields and isinstance(label := parsed(values.get("label")), list):
        given = label  # Label Studio's "label" holds answers, and anyone else's a class
    further = [value for field, value in fields.items() if field[-1].isdigit()]
    pairs = [*_detected(values.get("detected_answers"), context)]
    texts = {text for text, _ in pairs}
    pairs += [pair for pair in _pairs([*listed(given), *further], starts) if pair[0] not in texts]
    pairs = [pair for pair in pairs if pair[0].strip()]
    is_empty_list = not pairs and isinstance(given, list | dict | np.ndarray)
    return pairs, is_empty_list  # as SQuAD 2.0 is on Hugging Face


def first_answer(predicted: Any) -> Any:
    """A prediction's text. A list of answers gives its first, and an empty one no answer. Each
    may be a text, an `Answer`, an object with a text, or a text and its score."""
    if isinstance(predicted, list | tuple | np.ndarray):
        return first_answer(predicted[0]) if len(predicted) else ""
    if isinstance(predicted, dict):
        fields = by_field({"context": None} | {str(key): x for key, x in predicted.items()})
        # Beside its question, an "answer" is the gold one.
        name = "prediction" if fields.keys() & {"prediction", "question"} else "answer"
        return first_answer(fields[name]) if name in fields else predicted
    return getattr(predicted, "answer", predicted)


def _pairs(answers: Any, starts: Any) -> Iterator[Pair]:
    """From bare texts, a list of objects (SQuAD, Label Studio) or an object of lists."""
    for answer, start in zip_longest(listed(answers), listed(starts)):
        inner = by_field({"context": None} | answer) if isinstance(answer, dict) else {}
        if "answer" in inner:
            yield from _pairs(inner["answer"], inner.get("start"))
        else:
            yield as_text("answer", answer), as_start(start)


def _detected(detected: Any, context: str) -> Iterator[Pair]:
    """MRQA's spans include their end, and were matched without regard to case."""
    try:
        for detection in detected if isinstance(detected, list | dict) else ():
            first, last = map(as_start, detection["char_spans"][0])
            span = "" if first is None or last is None else context[first : last + 1]
            yield (span if span.lower() == detection["text"].lower() else detection["text"]), first
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError('"detected_answers" need "text" and "char_spans"') from None


class _WithoutNumPy(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> Any:  # array([8], dtype=int32)
        return self.visit(node.args[0])


def parsed(cell: Any) -> Any:
    """The list or object that a cell spells out, or else the cell as it is."""
    if not isinstance(cell, str) or not _PRINTED.match(cell):
        return cell
    try:
        if cell.startswith(('[{"', '{"')):
            return json.loads(cell)
        # NumPy prints a list without commas, and Python would join ['a' 'b'] into one answer.
        spelt = _STRING_AND_GAP.sub(lambda match: match[1] + ("," if match[3] else ""), cell)
        return ast.literal_eval(_WithoutNumPy().visit(ast.parse(spelt, mode="eval")))
    except (SyntaxError, TypeError, ValueError, IndexError, RecursionError):
        return cell  # a text that only begins like a list


def listed(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    return [] if value is None else [value]
