"""One system's scores or two, by group of questions, and the questions that part them."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reader_core.comparing.findings import Difference, Group
from reader_core.comparing.intervals import Estimate
from reader_core.errors import InputError

Rows = Sequence[int] | np.ndarray  # questions, by their place in the data


@dataclass(frozen=True)
class Scores:
    """Each question's score from 0 to 100, by the name of its measure, for A and maybe for B."""

    a: Mapping[str, np.ndarray]
    b: Mapping[str, np.ndarray] | None = None

    def group(self, rows: Rows) -> Group:
        if self.b is None:
            return Group(len(rows), _means(self.a, rows))
        difference = {}
        for measure in self.a:
            paired = Estimate.of((self.a[measure][rows] - self.b[measure][rows])[None])
            difference[measure] = Difference(paired.value, *paired.interval)
        return Group(len(rows), _means(self.a, rows), _means(self.b, rows), difference)

    def groups(self, rows_by_name: Mapping[str, Rows]) -> dict[str, Group]:
        return {name: self.group(rows) for name, rows in rows_by_name.items()}

    def gaps(self, measure: str) -> dict[str, list[int]]:
        """The rows where each side beats the other, or where A alone is below 100. The widest gap
        is first. Equal ones are drawn alike every time, from the whole of the data."""
        a = self.a[measure]
        if self.b is None:
            gaps = {"a_wrong": 100 - a}
        else:
            gaps = {"a_better": a - self.b[measure], "b_better": self.b[measure] - a}
        drawn = np.random.default_rng(0).permutation(len(a))
        rows = {}
        for sort, gap in gaps.items():
            widest_first = drawn[np.argsort(-gap[drawn], kind="stable")]
            rows[sort] = widest_first[: np.count_nonzero(gap > 1e-9)].tolist()
        return rows


def require_example_count(examples: object) -> None:
    if not isinstance(examples, numbers.Integral) or int(examples) < 0:
        raise InputError(f"examples must be a whole number from 0, not {examples!r}")


def _means(scores: Mapping[str, np.ndarray], rows: Rows) -> dict[str, float]:
    return {measure: float(values[rows].mean()) for measure, values in scores.items()}
