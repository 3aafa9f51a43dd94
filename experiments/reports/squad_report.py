"""The report of one of CARC's experiments."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import matplotlib.figure

from experiments.reports import writing
from experiments.reports.statistics import estimate, verdict
from experiments.reports.writing import Figure, Row
from experiments.sweeps.records import Record
from experiments.tables import ablation, dropout, learning_rate, squad
from experiments.tables.declarations import PAPER_STEPS, Claim, Experiment

EXPERIMENTS = {
    script.EXPERIMENT.name: script.EXPERIMENT
    for script in (squad, ablation, learning_rate, dropout)
}

Runs = Mapping[str, list[Record]]  # by row, one for each seed

_LEANINGS = {"supported": "agrees", "contradicted": "disagrees"}


def write(sweep: Record, runs: Runs, folder: Path) -> str:
    """Write the CSV and the pictures, and return the Markdown."""
    experiment = EXPERIMENTS.get(sweep["experiment"]) or Experiment.from_record(sweep["declared"])
    method = writing.method_of(sweep, (run for own in runs.values() for run in own))
    whole = {
        label: own
        for label, own in runs.items()
        if [run["status"] for run in own] == ["finished"] * len(sweep["seeds"])
    }
    rows = [_row(experiment, row.label, runs, whole) | _paper(row.paper) for row in experiment.rows]
    rows += [{"Row": name} | _paper(figures) for name, figures in experiment.published]
    writing.write_csv(rows, method, folder / "table.csv")
    writing.draw(rows[: len(experiment.rows)], "F1", experiment.title, method, folder / "table.png")
    _draw_curves(experiment, runs, method, folder / "curves.png")

    is_full = sweep["steps"] >= PAPER_STEPS and sweep["budget"] == "paper"
    claims = [_judge(claim, whole, is_full) for claim in experiment.claims]
    paragraphs = [
        f"# {experiment.title}",
        writing.as_text(method),
        writing.markdown(rows),
        "Figures are the last step's, on dev unless marked, with 95% bootstrap intervals over "
        f"questions and seeds. Differences are paired. {experiment.note}".strip(),
        _caveats(experiment, sweep, is_full),
        writing.markdown(claims) if claims else "",
        "![Dev scores against steps](curves.png)",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _paper(figures: str) -> Row:
    return {"Published (EM / F1)": figures}


def _row(experiment: Experiment, label: str, runs: Runs, whole: Runs) -> Row:
    if label not in whole:
        diverged = any(run["status"] == "diverged" for run in runs[label])
        return {"Row": label, experiment.columns[0]: "diverged" if diverged else "not run"}
    row: Row = {"Row": label}
    for measure in experiment.columns:
        if measure.startswith("capped") and any(
            measure not in run["questions"] for run in whole[label]
        ):
            row[measure] = "not run"  # older records lack it
        else:
            row[measure] = Figure(estimate(whole[label], measure), _style(measure))
    if experiment.base in whole and label != experiment.base:
        for measure in ("EM", "F1"):
            gain = estimate(whole[label], measure) - estimate(whole[experiment.base], measure)
            row[f"Δ {measure}"] = Figure(gain, "+.1f")
    best = [max(_evaluations(run), key=lambda line: line["dev"]["f1"]) for run in whole[label]]
    em, f1 = (fmean(line["dev"][name] for line in best) for name in ("exact_match", "f1"))
    steps = ", ".join(f"{line['step']:,}" for line in best)
    return row | {"Best on dev": f"{em:.1f} / {f1:.1f} at {steps}"}


def _judge(claim: Claim, whole: Runs, is_full: bool) -> Row:
    row: Row = {"The paper's claim": claim.text}
    if any(isinstance(each, str) and each not in whole for each in (claim.row, *claim.than)):
        return row | {"Our runs": "can't tell: a row diverged or was not run"}
    own = estimate(whole[claim.row], claim.measure)
    differences = [
        own - (estimate(whole[other], claim.measure) if isinstance(other, str) else other)
        for other in claim.than
    ]
    found = verdict(claim, differences)
    if not is_full:
        # Rows of equal length can be compared early. A figure of a finished run can't.
        between_rows = all(isinstance(each, str) for each in claim.than)
        leaning = f"; so far it {_LEANINGS.get(found, 'is within the noise')}"
        found = f"too short to tell{leaning if between_rows else ''}"
    evidence = (
        f"{Figure(difference, '+' + _style(claim.measure))} against {other}"
        for difference, other in zip(differences, claim.than, strict=True)
    )
    shown = "; ".join(evidence)
    if own.is_bare:  # with no interval, its difference from a threshold would say no more
        shown = f"{Figure(own)}, where {claim.than[0]} counts"
    return row | {"Our runs": found, "Evidence": f"{claim.measure}: {shown}"}


def _caveats(experiment: Experiment, sweep: Record, is_full: bool) -> str:
    caveats = []
    if sweep["optimizer"] == "adam" and experiment is not learning_rate.EXPERIMENT:
        caveats.append("These runs use Adam, where the paper names Adadelta.")
    if experiment.short_questions and sweep["budget"] == "short":
        caveats.append(f"**Scaled down** to {experiment.short_questions:,} training questions.")
    if sweep["budget"] == "smoke":
        caveats.append("A smoke run tests the code on a tiny model. Its figures mean nothing.")
    elif not is_full:
        caveats.append(
            f"The paper trains for {PAPER_STEPS:,} steps. After {sweep['steps']:,}, a table shows "
            "which model starts faster, not which ends better."
        )
    if len(sweep["seeds"]) == 1:
        caveats.append("With one seed, the intervals leave out the spread between seeds.")
    return " ".join(caveats)


def _style(measure: str) -> str:
    return ".2f" if "loss" in measure else ".1f"


def _evaluations(run: Record) -> list[Record]:
    return [line for line in run["history"] if "dev" in line]


def _draw_curves(experiment: Experiment, runs: Runs, method: str, path: Path) -> None:
    panels = list(dict.fromkeys(row.panel for row in experiment.rows))
    picture = matplotlib.figure.Figure(figsize=(11, 1 + 3.4 * len(panels)), layout="constrained")
    picture.suptitle(experiment.title)
    grid = picture.subplots(len(panels), 2, squeeze=False, sharey=True)
    batch_sizes = {run["settings"]["batch_size"] for own in runs.values() for run in own}
    for panel, pair in zip(panels, grid, strict=True):
        for axes, key, name in zip(pair, ("exact_match", "f1"), ("EM", "F1"), strict=True):
            for colour, row in enumerate(row for row in experiment.rows if row.panel == panel):
                for repeat, lines in enumerate(map(_evaluations, runs[row.label])):
                    points = [line["step"] for line in lines], [line["dev"][key] for line in lines]
                    axes.plot(*points, f"C{colour}.-", label=None if repeat else row.label)
            axes.set_xlabel("step")
            axes.set_title(f"{panel}: dev {name}" if panel else f"Dev {name}")
            axes.grid(alpha=0.3)
        for name, curve in experiment.published_curves.items() if batch_sizes else ():
            steps = [examples / min(batch_sizes) for examples, _ in curve]
            pair[1].plot(steps, [f1 for _, f1 in curve], "kx", label=f"{name}, by examples seen")
        if pair[1].lines:
            pair[1].legend(fontsize=8)
    writing.save_picture(picture, method, path)
