"""What a script declares: the rows of its table, and the paper's claims about them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from reader_core.errors import InputError

PAPER_STEPS = 50_000
CAPPED_TOKENS = 15  # R-Net's longest answer
WHOLE_MODEL = "CARC, the paper", "72.9 / 81.8"
NOT_GIVEN = "not given"

_OF_QUESTIONS = "EM", "F1", "LCS F1", "loss"
MEASURES = (
    *_OF_QUESTIONS,
    *(f"train {name}" for name in _OF_QUESTIONS),
    *("capped EM", "capped F1", "loss gap", "late rise in EM", "late fall in EM"),
)


def scores_in(text: str, sign: str = "") -> tuple[float, float] | None:
    """The EM and F1 of a text such as "72.9 / 81.8", if that is what it is."""
    number = rf"({sign}\d+(?:\.\d+)?)"
    match = re.fullmatch(rf"{number} ?/ ?{number}", text.strip())
    return (float(match[1]), float(match[2])) if match else None


def gains_in(text: str) -> tuple[float, float] | None:
    """The same, of a text such as "+2.3 / +2.2"."""
    return scores_in(text, "[+-]")


@dataclass(frozen=True)
class Row:
    """A row of a table, which is one run for each seed.

    >>> Row("drop 0.2", {"keep_prob": 0.8}, init="paper")
    """

    label: str
    changes: Mapping[str, object] = field(default_factory=dict)  # to the recipe's settings
    paper: str = NOT_GIVEN  # the paper's EM and F1, their gains over the base, or words
    panel: str = ""  # rows of one panel share a plot
    paper_curve: Sequence[tuple[int, float]] = ()  # steps, and the paper's EM there
    init: str = ""  # a model to start from, as `carc train --init` takes it


@dataclass(frozen=True)
class Claim:
    """That `row` has a higher `measure` than all that is in `than`. The report gives a verdict.

    >>> Claim("Less dropout helps", "drop 0.2", ["the paper's"])
    """

    text: str  # the claim in words
    row: str  # a row's label
    than: Sequence[str | float]  # other rows' labels, or figures
    measure: str = "F1"  # one of MEASURES
    lower: bool = False  # the claim is that it is lower
    or_equal: bool = False  # a figure inside our interval then counts as reached


@dataclass(frozen=True)
class Experiment:
    """A table. `make table TABLE=mine.py` runs the one that a file calls `EXPERIMENT`.

    >>> Experiment("mine", "Does it help?", [Row("a"), Row("b", {"units": 50})], base="a")
    """

    name: str  # of its folder
    title: str
    rows: Sequence[Row]
    claims: Sequence[Claim] = ()
    columns: Sequence[str] = ("EM", "F1")  # of MEASURES
    base: str = ""  # the row that the others' differences are from
    note: str = ""  # under the table
    short_questions: int = 0  # how many the short budget trains on, if not all
    published: Sequence[tuple[str, str]] = ()  # other systems and their figures
    published_curves: Mapping[str, Sequence[tuple[int, float]]] = field(default_factory=dict)

    def with_rows(self, labels: Sequence[str]) -> Self:
        """With a stored table's rows. One that is no longer declared joins the first panel."""
        declared = {row.label: row for row in self.rows}
        rows = [declared.get(label) or Row(label, panel=self.rows[0].panel) for label in labels]
        return replace(self, rows=rows)

    def check(self) -> None:
        """Refuse now what a report could not draw after hours of training."""
        labels = [row.label for row in self.rows]
        if not labels or len(set(labels)) < len(labels):
            raise InputError(f"the table needs rows with a label of their own each, not {labels}")
        for claim in self.claims:
            if not isinstance(claim.than, list | tuple) or not claim.than:
                raise InputError(f"a claim's `than` must be a list, not {claim.than!r}")
        named = [x for claim in self.claims for x in (claim.row, *claim.than) if isinstance(x, str)]
        for label in [*named, self.base] if self.base else named:
            if label not in labels:
                raise InputError(f"the table has no row {label!r}, only {labels}")
        for measure in (*self.columns, *(claim.measure for claim in self.claims)):
            if measure not in MEASURES:
                raise InputError(f"there is no measure {measure!r}; try {', '.join(MEASURES)}")

    @classmethod
    def from_record(cls, fields: dict[str, Any]) -> Self:
        arguments: dict[str, Any] = dict(fields, rows=[Row(**row) for row in fields["rows"]])
        arguments["claims"] = [Claim(**claim) for claim in fields["claims"]]
        return cls(**arguments)
