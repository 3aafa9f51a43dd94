"""What a table's runs say about the paper's claims, and what they can't say."""

from collections.abc import Iterable, Mapping

from experiments.reports import method, statistics
from experiments.reports.statistics import NOT_REPRODUCED, SUPPORTED, estimate, verdict
from experiments.reports.writing import Figure, Row
from experiments.sweeps.records import Record
from experiments.tables import learning_rate
from experiments.tables.declarations import PAPER_STEPS, Claim, Experiment

Runs = Mapping[str, list[Record]]  # by row, one for each seed

_LEANINGS = {SUPPORTED: "agrees", NOT_REPRODUCED: "falls short"}
_PAPERS_OPTIMISER = "adadelta", 0.001


def style_of(measure: str) -> str:
    return ".2f" if "loss" in measure else ".1f"


def unlike(labels: Iterable[str], runs: Runs) -> str:
    """What keeps these rows from being compared, if anything does."""
    records = [run for label in labels for run in runs[label]]
    differing = {
        "data": len(set(map(_data_of, records))) > 1,
        "backend": len(set(map(method.backends, records))) > 1,
    }
    return " and ".join(name for name, differs in differing.items() if differs)


def judge(claim: Claim, whole: Runs, sweep: Record) -> Row:
    """`whole` has the rows whose every seed has finished."""
    row: Row = {"Claim" if "declared" in sweep else "The paper's claim": claim.text}
    labels = [side for side in (claim.row, *claim.than) if isinstance(side, str)]
    if any(label not in whole for label in labels):
        return row | {"Our runs": "can't tell: a row diverged or has not finished"}
    if differing := unlike(labels, whole):
        return row | {"Our runs": f"no verdict: the runs differ in their {differing}"}
    ours = estimate(whole[claim.row], claim.measure)
    differences = [
        ours - (estimate(whole[other], claim.measure) if isinstance(other, str) else other)
        for other in claim.than
    ]
    outcome = verdict(claim, differences, len(sweep["seeds"]))
    if not _is_full(sweep):
        # Rows of equal length can be compared early. A figure of a finished run can't.
        between_rows = all(isinstance(side, str) for side in claim.than)
        leaning = f"; so far it {_LEANINGS.get(outcome, 'is within the noise')}"
        outcome = f"too short to tell{leaning if between_rows else ''}"
    shown = "; ".join(
        f"{Figure(difference, '+' + style_of(claim.measure))} against {other}"
        for difference, other in zip(differences, claim.than, strict=True)
    )
    if ours.is_bare:  # with no interval, its difference from a threshold would say no more
        shown = f"{Figure(ours)}, where {claim.than[0]} counts"
    return row | {"Our runs": outcome, "Evidence": f"{claim.measure}: {shown}"}


def caveats(experiment: Experiment, sweep: Record, runs: Runs) -> str:
    sentences = []
    settings = [run["settings"] for records in runs.values() for run in records]
    optimisers = {
        (used_settings["optimizer"], used_settings["learning_rate"]) for used_settings in settings
    }
    if optimisers - {_PAPERS_OPTIMISER} and experiment.name != learning_rate.EXPERIMENT.name:
        used = " or ".join(f"{name.capitalize()} at {rate}" for name, rate in sorted(optimisers))
        sentences.append(f"These runs use {used}, where the paper names Adadelta at 0.001.")
    if experiment.short_questions and sweep["budget"] == "short":
        sentences.append(f"Training is scaled down to {experiment.short_questions:,} questions.")
    if sweep["budget"] == "smoke":
        sentences.append("A smoke run tests the code on a tiny model. Its figures mean nothing.")
    elif not _is_full(sweep):
        sentences.append(
            f"The paper trains for {PAPER_STEPS:,} steps. After {sweep['steps']:,}, a table shows "
            "which model starts faster, not which ends better."
        )
    if len(sweep["seeds"]) == 1:
        sentences.append("With one seed, the intervals leave out the spread between seeds.")
    if len(sweep["seeds"]) < statistics.ENOUGH_SEEDS and len(runs) > 1:
        sentences.append(
            f"With under {statistics.ENOUGH_SEEDS} seeds, a difference between rows counts only if "
            f"it also clears a run-to-run margin: {statistics.SCORE_MARGIN:g} point of EM or F1, "
            f"or {statistics.LOSS_MARGIN:g} of loss."
        )
    return " ".join(sentences)


def _data_of(run: Record) -> str:
    """By its digest where the record has that, since a file may have been renamed."""
    return run.get("data_digest") or repr(run["data"])


def _is_full(sweep: Record) -> bool:
    return sweep["steps"] >= PAPER_STEPS and sweep["budget"] == "paper"
