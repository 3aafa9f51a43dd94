"""A table as dots with intervals, and runs as learning curves, beside the published figures."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiments.pictures import COLOURS, PAPER_COLOUR, RIVAL_COLOUR, WIDTH
from experiments.reports.statistics import evaluations
from experiments.sweeps.records import Record
from experiments.tables.declarations import WHOLE_MODEL, Experiment, Row, scores_in
from reader_core.comparing.intervals import Estimate

OURS, PAPER, RIVAL = "Ours, with 95% intervals", "The paper", "Other published readers"

_MARKS = {
    OURS: (COLOURS[0], "o"),
    PAPER: (PAPER_COLOUR, "D"),
    RIVAL: (RIVAL_COLOUR, "s"),
}
_RIVAL_DASHES = [(1, 2), (3, 2), (7, 2), (5, 2, 1, 2), (5, 2, 1, 2, 1, 2)]
_CURVES = {"exact_match": "EM", "f1": "F1"}


class Dot(NamedTuple):
    row: str
    whose: str  # OURS, PAPER or RIVAL
    estimate: Estimate


def published_scores(experiment: Experiment) -> list[tuple[str, str, tuple[float, float]]]:
    """Each model that has a published EM and F1: its name, whose it is, and the two."""
    given = [(row.label, PAPER, row.paper) for row in experiment.rows]
    for name, text in experiment.published:
        given.append((name, PAPER if (name, text) == WHOLE_MODEL else RIVAL, text))
    return [(name, whose, pair) for name, whose, text in given if (pair := scores_in(text))]


def dots(panels: Mapping[str, Sequence[Dot]], names: Mapping[str, str]) -> Figure | None:
    """A panel for each measure, and `names` for the legend. None if no dot would be ours, or there
    would be only one."""
    first = next(iter(panels.values()))
    if len(first) < 2 or all(dot.whose != OURS for dot in first):
        return None
    rows = list(dict.fromkeys(dot.row for dot in first))
    picture, legend = Figure(figsize=(WIDTH, 0.9 + 0.36 * len(rows))), {}
    grid = picture.subplots(1, len(panels), sharey=True, squeeze=False)
    for axes, (measure, panel_dots) in zip(grid[0], panels.items(), strict=True):
        for dot in panel_dots:
            place = float(rows.index(dot.row))
            if sum(other.row == dot.row for other in panel_dots) > 1:
                place += -0.2 if dot.whose == OURS else 0.2
            legend[names.get(dot.whose, dot.whose)] = _draw_dot(axes, dot, place)
        if measure.startswith("Δ"):
            axes.axvline(0, color="black", linewidth=0.6)
        label = f"{measure}, over the base" if measure.startswith("Δ") else measure
        axes.set(xlabel=label, ylim=(len(rows) - 0.4, -0.6), xmargin=0.16)
        axes.set_yticks(range(len(rows)), map(_short, rows))
        axes.grid(axis="x")
    picture.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend))
    return picture


def curves(experiment: Experiment, runs: Mapping[str, list[Record]]) -> Figure | None:
    """Dev scores against steps. None if no run has two of them."""
    every = [run for records in runs.values() for run in records]
    if all(len(evaluations(run)) < 2 for run in every):
        return None
    lines = [line for run in every for line in evaluations(run)]
    last = max(line["step"] for line in lines)
    panels = list(dict.fromkeys(row.panel for row in experiment.rows))
    picture = Figure(figsize=(WIDTH, 0.9 + 2.7 * len(panels)))
    grid = picture.subplots(len(panels), 2, squeeze=False, sharey="col")
    colours = dict(zip(runs, itertools.cycle(COLOURS)))
    ours: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for panel, pair in zip(panels, grid, strict=True):
        rows = [row for row in experiment.rows if row.panel == panel]
        for column, (axes, (key, measure)) in enumerate(zip(pair, _CURVES.items(), strict=True)):
            for row in rows:
                for evaluated in map(evaluations, runs[row.label]):
                    points = (
                        [line["step"] for line in evaluated],
                        [line["dev"][key] for line in evaluated],
                    )
                    (ours[row.label],) = axes.plot(*points, color=colours[row.label], linewidth=1.4)
            others |= _draw_levels(axes, experiment, column)
            axes.set(xlabel="Step", ylabel=f"Dev {measure}", title=panel, xlim=(0, 1.04 * last))
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=True))
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.grid()
        others |= _draw_papers_points(pair[0], rows, colours, last)
        others |= _draw_rivals_points(pair[1], experiment, every[0]["settings"]["batch_size"], last)
    for axes, key in zip(grid[0], _CURVES, strict=True):  # the first climb would squash the rest
        lowest = min(line["dev"][key] for line in lines if line["step"] >= last / 50)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], lowest - 3))
    labels = [*(_short(label) if len(runs) > 1 else "Ours" for label in ours), *others]
    handles = [*ours.values(), *others.values()]
    picture.legend(handles, labels, loc="outside lower center", ncols=3, fontsize=7.5)
    return picture


def _draw_dot(axes: Axes, dot: Dot, place: float) -> Any:
    (colour, marker), (low, high) = _MARKS[dot.whose], dot.estimate.interval
    axes.plot([low, high], [place, place], color=colour)
    beside: dict[str, Any] = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
    axes.annotate(f"{dot.estimate.value:.1f}", (high, place), color=colour, fontsize=7.5, **beside)
    return axes.plot(dot.estimate.value, place, marker, color=colour, markersize=4)[0]


def _draw_levels(axes: Axes, experiment: Experiment, column: int) -> dict[str, Any]:
    """A level line for each published model's last EM or F1."""
    lines, dashes = {}, itertools.cycle(_RIVAL_DASHES)
    for name, whose, pair in published_scores(experiment):
        style = {"dashes": next(dashes), "linewidth": 0.8} if whose == RIVAL else {"linewidth": 1.2}
        line = axes.axhline(pair[column], color=_MARKS[whose][0], zorder=1, **style)
        is_row = any(name == row.label for row in experiment.rows)
        shown = f"{_short(name)}, the paper" if is_row else _short(name)
        lines[f"{shown}: {pair[0]} / {pair[1]}"] = line
    return lines


def _draw_papers_points(
    axes: Axes, rows: Sequence[Row], colours: Mapping[str, str], last_step: int
) -> dict[str, Any]:
    marks = {}
    for row in rows:
        if reached := [point for point in row.paper_curve if point[0] <= last_step]:
            (marks[f"{_short(row.label)}, the paper"],) = axes.plot(
                *zip(*reached, strict=True), "D", color=colours[row.label], mec="black", ms=4
            )
    return marks


def _draw_rivals_points(
    axes: Axes, experiment: Experiment, batch_size: int, last_step: int
) -> dict[str, Any]:
    marks = {}
    for name, curve in experiment.published_curves.items():
        points = [(examples / batch_size, f1) for examples, f1 in curve]
        if reached := [point for point in points if point[0] <= last_step]:
            (marks[f"{name}, by examples seen"],) = axes.plot(*zip(*reached, strict=True), "kx")
    return marks


def _short(label: str) -> str:
    return textwrap.fill(" ".join(label.split()), 30, max_lines=2, placeholder="…")
