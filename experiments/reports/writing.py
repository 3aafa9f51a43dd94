"""One table, written as Markdown, CSV and a picture."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib.figure

from experiments.reports.statistics import Estimate
from experiments.sweeps import records
from reader_core.files import replacing, write_text
from reader_core.text.formulas import csv_text


@dataclass(frozen=True)
class Figure:
    """An estimate as a table shows it."""

    estimate: Estimate
    style: str = ".1f"

    def __str__(self) -> str:
        value, low, high = (format(each, self.style) for each in self.numbers())
        return value if self.estimate.is_bare else f"{value} [{low}, {high}]"

    def numbers(self) -> tuple[float, float, float]:
        return self.estimate.value, *self.estimate.interval


Row = dict[str, str | Figure]


def markdown(rows: Sequence[Row]) -> str:
    columns = _columns(rows)
    lines = [columns, ["---"] * len(columns)]
    lines += [[str(row.get(column, "")) for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_csv(rows: Sequence[Row], method: str, path: Path) -> None:
    """A figure takes three columns: itself and the ends of its interval."""
    flat: list[dict[str, str]] = []
    for row in rows:
        cells: dict[str, str] = {}
        for column, value in row.items():
            if isinstance(value, Figure):
                names = column, f"{column} low", f"{column} high"
                cells |= {name: f"{x:.3f}" for name, x in zip(names, value.numbers(), strict=True)}
            else:
                cells[column] = value
        flat.append(cells)
    columns = _columns(flat)
    lines = ([*(row.get(column, "") for column in columns), method] for row in flat)
    write_text(path, csv_text([[*columns, "Method"], *lines]))


def draw(rows: Sequence[Row], column: str, title: str, method: str, path: Path) -> None:
    """One column's figures, with their intervals."""
    picture = matplotlib.figure.Figure(figsize=(9, 1.9 + 0.35 * len(rows)), layout="constrained")
    axes = picture.subplots()
    for place, row in enumerate(rows):
        if isinstance(figure := row.get(column), Figure):
            value, low, high = figure.numbers()
            axes.plot([low, high], [place, place], "C0-", [value], [place], "C0o")
    axes.set_yticks(range(len(rows)), [str(next(iter(row.values()))) for row in rows])
    axes.set(title=title, xlabel=f"{column}, with 95% intervals", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    save_picture(picture, method, path)


def save_picture(picture: matplotlib.figure.Figure, method: str, path: Path) -> None:
    caption = "\n".join(textwrap.wrap(method, int(16 * picture.get_figwidth())))
    picture.supxlabel(caption, fontsize=7.5, parse_math=False)
    with replacing(path) as draft:
        picture.savefig(draft, dpi=100)


def method_of(sweep: records.Record, runs: Iterable[records.Record]) -> str:
    """The data, steps, seeds and hardware behind a table."""
    machines = sorted({run["hardware"] for run in runs}) or ["not run"]
    parts = [
        f"Recipe {sweep['recipe']}, budget {sweep['budget']}, {sweep['steps']:,} steps",
        *(f"{role.capitalize()}: {text}" for role, text in sweep["data"].items()),
        f"Seeds: {', '.join(map(str, sweep['seeds']))}",
        f"Hardware: {'; '.join(machines)}",
    ]
    if sweep["changes"]:
        parts.insert(1, "Changed: " + ", ".join(f"{k}={v}" for k, v in sweep["changes"].items()))
    return ". ".join(filter(None, [*parts, sweep["note"].rstrip(".")])) + "."


def as_text(text: str) -> str:
    """So that Markdown shows a user's file names and notes as they are."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))


def _columns(rows: Iterable[Iterable[str]]) -> list[str]:
    """Every row's columns, in the order of the fullest row."""
    ordered = sorted(map(list, rows), key=len, reverse=True)
    return list(dict.fromkeys(column for row in ordered for column in row))
