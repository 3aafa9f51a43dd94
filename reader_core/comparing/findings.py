"""What `compare` finds, and how it reads as text."""

import dataclasses
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

SIDES = "a", "b"
MEASURES = {"exact_match": "EM", "f1": "F1"}

_SORTS = {
    "a_wrong": "A is not wholly right",
    "a_better": "A has the higher F1",
    "b_better": "B has the higher F1",
}


@dataclass(frozen=True)
class Difference:
    """A's score minus B's on the same questions, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.1f} [{self.low:+.1f}, {self.high:+.1f}]"


@dataclass(frozen=True)
class Group:
    """Some of the questions. The other fields each have an `exact_match` and an `f1`."""

    questions: int
    a: dict[str, float]
    b: dict[str, float] | None = None
    difference: dict[str, Difference] | None = None


@dataclass(frozen=True)
class Case:
    """One question, with each side's prediction (None if it has none) and F1."""

    id: str
    question: str
    context: str
    answers: list[str]
    predictions: dict[str, str | None]
    f1: dict[str, float]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Scores are from 0 to 100, and lengths are in words. `counts` and `examples` have the keys
    `a_better` and `b_better`, or else `a_wrong`. It prints as tables."""

    overall: Group
    by_question_word: dict[str, Group]
    by_answer_length: dict[str, Group]
    by_passage_length: dict[str, Group]
    counts: dict[str, int]
    examples: dict[str, list[Case]]

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __repr__(self) -> str:
        return "\n".join([*self._tables(), *self._examples()])

    def _tables(self) -> Iterator[str]:
        tables = {
            "": {"all": self.overall},
            "Question word": self.by_question_word,
            "Answer words": self.by_answer_length,
            "Passage words": self.by_passage_length,
        }
        rows: list[list[str]] = []
        for title, groups in tables.items():
            cells = {name: _cells(group) for name, group in groups.items()}
            if cells:
                rows += [[], [title, *_cells(self.overall)]]
                rows += [[name, *each.values()] for name, each in cells.items()]
        first, *widths = (max(map(len, each)) for each in zip(*filter(None, rows), strict=True))
        for row in rows[1:]:
            yield "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) if row else ""

    def _examples(self) -> Iterator[str]:
        for sort, cases in self.examples.items():
            yield f"\n{_SORTS[sort]} on {self.counts[sort]:,} of {self.overall.questions:,}"
            for case in cases:
                gold = " | ".join(map(_quoted, dict.fromkeys(case.answers))) or "none"
                yield f"  {' '.join(case.question.split())}  (id {case.id})"
                yield f"    gold  {gold}"
                for side, text in case.predictions.items():
                    yield f"    {side.upper():4}  {_quoted(text)}  (F1 {case.f1[side]:.0f})"


def _cells(group: Group) -> dict[str, str]:
    cells = {"Questions": f"{group.questions:,}"}
    for side, scores in (("A", group.a), ("B", group.b or {})):
        cells |= {f"{side} {MEASURES[name]}": f"{score:.1f}" for name, score in scores.items()}
    for name, difference in (group.difference or {}).items():
        cells[f"A-B {MEASURES[name]} [95%]"] = str(difference)
    return cells


def _quoted(text: str | None) -> str:
    return "no prediction" if text is None else json.dumps(text, ensure_ascii=False)
