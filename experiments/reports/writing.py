"""One table, written as Markdown and as CSV."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reader_core.comparing.intervals import Estimate
from reader_core.files.formulas import csv_text
from reader_core.files.writing import write_text

# A bracket makes a link only before another, and an underscore inside a word is no emphasis.
_MARKUP = re.compile(r"[\\`*<>|&$~#]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Figure:
    """An estimate as a table shows it."""

    estimate: Estimate
    style: str = ".1f"

    def __str__(self) -> str:
        value, low, high = (format(number, self.style) for number in self.numbers())
        return value if self.estimate.is_bare else f"{value} [{low}, {high}]"

    def numbers(self) -> tuple[float, float, float]:
        return self.estimate.value, *self.estimate.interval


Row = dict[str, str | Figure]
Numbers = Mapping[str, str | float | Figure]  # a row of a CSV, whose texts only name it


def markdown(rows: Sequence[Row]) -> str:
    """Every cell stays text."""
    columns = columns_of(rows)
    lines = [columns, ["---"] * len(columns)]
    lines += [[str(row.get(column, "")) for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(map(as_text, line))} |" for line in lines)


def write_csv(rows: Sequence[Numbers], path: Path) -> None:
    """A figure takes three columns: itself and the ends of its interval."""
    flat: list[dict[str, str]] = []
    for row in rows:
        cells: dict[str, str | float] = {}
        for column, value in row.items():
            if not isinstance(value, Figure):
                cells[column] = value
            elif value.estimate.is_bare:
                cells[column] = value.estimate.value
            else:
                names = column, f"{column} low", f"{column} high"
                cells |= zip(names, value.numbers(), strict=True)
        flat.append({name: _plain(value) for name, value in cells.items()})
    columns = columns_of(flat)
    lines = ([row.get(column, "") for column in columns] for row in flat)
    write_text(path, csv_text([[name.replace("Δ", "delta") for name in columns], *lines]))


def as_text(text: str) -> str:
    """So that Markdown shows a user's labels, file names and notes as they are."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def columns_of(rows: Iterable[Iterable[str]]) -> list[str]:
    """Every row's columns, in the order of the fullest row."""
    ordered = sorted(map(list, rows), key=len, reverse=True)
    return list(dict.fromkeys(column for row in ordered for column in row))


def _plain(value: str | float) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)
