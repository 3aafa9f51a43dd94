"""The figures of a row, and what they say about a claim."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from experiments.sweeps import records
from experiments.tables.declarations import Claim
from reader_core.comparing.intervals import Estimate

SUPPORTED, NOT_REPRODUCED = "supported", "not reproduced"

# Intervals over questions say nothing of seeds. So with fewer seeds than this, rows must also
# differ by more than two runs of one row may. The margins are assumed, and not yet measured.
ENOUGH_SEEDS = 3
SCORE_MARGIN, LOSS_MARGIN = 1.0, 0.1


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


def margin_of(measure: str, seeds: int) -> float:
    """What a difference between two rows must clear, beside its interval."""
    if seeds >= ENOUGH_SEEDS:
        return 0.0
    return LOSS_MARGIN if "loss" in measure else SCORE_MARGIN


def verdict(claim: Claim, differences: Sequence[Estimate], seeds: int) -> str:
    """`differences` are the claim's row minus each thing that it is compared with."""
    sign = -1 if claim.lower else 1
    wins, losses = [], []
    for difference, other in zip(differences, claim.than, strict=True):
        margin = margin_of(claim.measure, seeds) if isinstance(other, str) else 0.0
        low, high = sorted(sign * end for end in difference.interval)
        wins.append(low > 0 and sign * difference.value >= margin)
        losses.append(high < 0 and sign * difference.value <= -margin)
    if any(losses):
        return NOT_REPRODUCED
    return SUPPORTED if claim.or_equal or all(wins) else "too noisy to tell"
