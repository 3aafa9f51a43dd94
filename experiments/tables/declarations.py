"""What a script declares: the rows of its table, and the paper's claims about them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

PAPER_STEPS = 50_000
CAPPED_TOKENS = 15  # R-Net's longest answer
WHOLE_MODEL = "CARC, the paper", "72.9 / 81.8"
NOT_GIVEN = "not given"


def scores_in(text: str, sign: str = "") -> tuple[float, float] | None:
    """The EM and F1 of a text such as "72.9 / 81.8", if that is what it is."""
    number = rf"({sign}\d+(?:\.\d+)?)"
    found = re.fullmatch(rf"{number} ?/ ?{number}", text.strip())
    return (float(found[1]), float(found[2])) if found else None


def gains_in(text: str) -> tuple[float, float] | None:
    """The same, of a text such as "+2.3 / +2.2"."""
    return scores_in(text, "[+-]")


@dataclass(frozen=True)
class Row:
    """One cell for each seed. `changes` are to the recipe's settings."""

    label: str
    changes: Mapping[str, object] = field(default_factory=dict)
    paper: str = NOT_GIVEN  # EM and F1, their gains over the base, or words
    panel: str = ""  # rows of one panel share a plot
    paper_curve: Sequence[tuple[int, float]] = ()  # steps, and the paper's EM there


@dataclass(frozen=True)
class Claim:
    """That `row` has a higher (or `lower`) `measure` than each other row or figure in `than`."""

    text: str
    row: str
    than: Sequence[str | float]
    measure: str = "F1"
    lower: bool = False
    or_equal: bool = False  # a figure inside our interval then counts as reached


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    rows: Sequence[Row]
    claims: Sequence[Claim] = ()
    columns: Sequence[str] = ("EM", "F1")
    base: str = ""  # the row that the others' differences are from
    note: str = ""
    short_questions: int = 0  # how many the short budget trains on, if not all
    published: Sequence[tuple[str, str]] = ()  # other systems and their figures
    published_curves: Mapping[str, Sequence[tuple[int, float]]] = field(default_factory=dict)

    @classmethod
    def from_record(cls, fields: dict[str, Any]) -> Self:
        own: dict[str, Any] = dict(fields, rows=[Row(**row) for row in fields["rows"]])
        own["claims"] = [Claim(**claim) for claim in fields["claims"]]
        return cls(**own)
