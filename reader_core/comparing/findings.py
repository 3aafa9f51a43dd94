"""What a comparison finds, and how it reads as text."""

import abc
import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar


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
    """Some of the questions. `a`, `b` and `difference` have a value for each measure."""

    questions: int
    a: dict[str, float]
    b: dict[str, float] | None = None
    difference: dict[str, Difference] | None = None


class Findings(abc.ABC):
    """The base of a reader's `Comparison`, a dataclass that prints as tables and examples."""

    # What is printed for each measure, each field of groups, and each key of `counts`.
    MEASURES: ClassVar[Mapping[str, str]]
    TABLES: ClassVar[Mapping[str, str]]
    SORTS: ClassVar[Mapping[str, str]]

    overall: Group
    counts: dict[str, int]
    examples: Mapping[str, Sequence[Any]]  # each has an `id`, a `question` and `predictions`

    def as_dict(self: Any) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __repr__(self) -> str:
        return "\n".join([*self._table_lines(), *self._example_lines()])

    @abc.abstractmethod
    def _gold(self, case: Any) -> Sequence[str]:
        """An example's right answers."""

    @abc.abstractmethod
    def _verdict(self, case: Any, side: str) -> str:
        """How good a side's prediction is."""

    def _table_lines(self) -> Iterator[str]:
        tables = {"": {"all": self.overall}}
        tables |= {title: getattr(self, field) for field, title in self.TABLES.items()}
        rows: list[list[str]] = []
        for title, groups in tables.items():
            if groups:
                rows += [[], [title, *self._cells(self.overall)]]
                rows += [[name, *self._cells(group).values()] for name, group in groups.items()]
        first, *widths = (max(map(len, column)) for column in zip(*filter(None, rows), strict=True))
        for row in rows[1:]:
            yield "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) if row else ""

    def _cells(self, group: Group) -> dict[str, str]:
        cells = {"Questions": f"{group.questions:,}"}
        for side, scores in (("A", group.a), ("B", group.b or {})):
            for measure, score in scores.items():
                cells[f"{side} {self.MEASURES[measure]}"] = f"{score:.1f}"
        for measure, difference in (group.difference or {}).items():
            cells[f"A-B {self.MEASURES[measure]} [95%]"] = str(difference)
        return cells

    def _example_lines(self) -> Iterator[str]:
        for sort, cases in self.examples.items():
            yield f"\n{self.SORTS[sort]} on {self.counts[sort]:,} of {self.overall.questions:,}"
            for case in cases:
                gold = " | ".join(map(_quoted, dict.fromkeys(self._gold(case)))) or "none"
                yield f"  {' '.join(case.question.split())}  (id {case.id})"
                yield f"    gold  {gold}"
                for side, text in case.predictions.items():
                    yield f"    {side.upper():4}  {_quoted(text)}  ({self._verdict(case, side)})"


def _quoted(text: str | None) -> str:
    return "no prediction" if text is None else json.dumps(text, ensure_ascii=False)
