"""The kinds of question that a comparison tells apart."""

import bisect
import re
from collections.abc import Callable, Sequence

from carc_reader.data_files.questions import NO_PASSAGE
from carc_reader.examples import Example

_QUESTION_WORD = re.compile(
    r"\b(how\s+(?:many|much)|how|what|when|where|which|who(?:m|se)?|why)\b", re.IGNORECASE
)
_SAME_WORD = {"whom": "who", "whose": "who", "how much": "how many"}
_ANSWER_WORDS = 1, 2, 3, 4, 6, 11  # where each range begins
_PASSAGE_WORDS = 1, 100, 150, 200, 300, 1000

Kind = tuple[float, str]  # its rank in a table, and its name


def rows_by(
    kind_of: Callable[[Example], Kind | None], questions: Sequence[Example]
) -> dict[str, list[int]]:
    """Each kind's questions, by its name. Kinds of one rank come largest first."""
    rows: dict[Kind, list[int]] = {}
    for row, question in enumerate(questions):
        if kind := kind_of(question):
            rows.setdefault(kind, []).append(row)
    order = sorted(rows, key=lambda kind: (kind[0], -len(rows[kind]), kind[1]))
    return {name: rows[rank, name] for rank, name in order}


def question_word(example: Example) -> Kind:
    if not (match := _QUESTION_WORD.search(example.question)):
        return 1, "other"
    word = " ".join(match[0].lower().split())
    return 0, _SAME_WORD.get(word, word)


def answer_length(example: Example) -> Kind:
    return _range(example.answers[0], _ANSWER_WORDS) if example.answers else (0, "none")


def passage_length(example: Example) -> Kind | None:
    has_passage = example.context != NO_PASSAGE
    return _range(example.context, _PASSAGE_WORDS) if has_passage else None


def _range(text: str, starts: Sequence[int]) -> Kind:
    rank = max(bisect.bisect(starts, len(text.split())), 1)
    first = starts[rank - 1]
    if rank == len(starts):
        return rank, f"{first}+"
    return rank, f"{first}-{starts[rank] - 1}" if starts[rank] > first + 1 else str(first)
