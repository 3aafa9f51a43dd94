"""The figures of a row, and what they say about a claim."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from carc_reader.intervals import Estimate
from experiments.sweeps import records
from experiments.tables.declarations import Claim

SUPPORTED, NOT_REPRODUCED = "supported", "not reproduced"


def evaluations(run: records.Record) -> list[records.Record]:
    return [line for line in run["history"] if "dev" in line]


def estimate(runs: Sequence[records.Record], measure: str) -> Estimate:
    """A measure at the last step, over the seeds of one row."""
    if measure == "loss gap":
        return estimate(runs, "loss") - estimate(runs, "train loss")
    if measure.startswith("late "):
        # Earlier steps' answers are not kept, so there is nothing to resample.
        return Estimate.bare(fmean(_late_change(run, rise="rise" in measure) for run in runs))
    return Estimate.of(np.array([records.unpack(run["questions"][measure]) for run in runs]))


def _late_change(run: records.Record, rise: bool) -> float:
    """The rise over the last fifth of a run, or the deepest fall in its second half."""
    curve = np.array([line["dev"]["exact_match"] for line in evaluations(run)])
    if rise:
        return curve[-1] - curve[max(0, len(curve) * 4 // 5 - 1)]
    return (np.maximum.accumulate(curve) - curve)[len(curve) // 2 :].max()


def verdict(claim: Claim, differences: Sequence[Estimate]) -> str:
    """`differences` are the claim's row minus each thing that it is compared with."""
    intervals = np.array([each.interval for each in differences]) * (-1 if claim.lower else 1)
    if (intervals.max(axis=1) < 0).any():
        return NOT_REPRODUCED
    if claim.or_equal or (intervals.min(axis=1) > 0).all():
        return SUPPORTED
    return "too noisy to tell"
