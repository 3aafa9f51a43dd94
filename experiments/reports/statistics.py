"""Figures with bootstrap intervals, and what they say about a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from experiments.sweeps import records
from experiments.tables.declarations import Claim

RESAMPLES = 1_000


@dataclass(frozen=True)
class Estimate:
    """A mean, and its value on each resample. Equally many questions are always resampled alike,
    so the difference of two estimates on the same questions is paired."""

    value: float
    resampled: np.ndarray

    @classmethod
    def of(cls, figures: np.ndarray) -> "Estimate":
        """From (seeds, questions) figures. Both the seeds and the questions are resampled."""
        seeds, count = figures.shape
        of_questions, of_seeds = np.random.default_rng(0), np.random.default_rng(1)
        means = [
            figures[of_seeds.integers(seeds, size=seeds)]
            .mean(axis=0)[of_questions.integers(count, size=count)]
            .mean()
            for _ in range(RESAMPLES)
        ]
        return cls(float(figures.mean()), np.array(means))

    @classmethod
    def bare(cls, value: float) -> "Estimate":
        """A figure whose noise was not measured, and so has no interval."""
        return cls(value, np.array([value]))

    @property
    def is_bare(self) -> bool:
        return len(self.resampled) == 1

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        if isinstance(other, Estimate):
            return Estimate(self.value - other.value, self.resampled - other.resampled)
        return Estimate(self.value - other, self.resampled - other)

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 95%."""
        low, high = np.percentile(self.resampled, [2.5, 97.5])
        return float(low), float(high)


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
    curve = np.array([line["dev"]["exact_match"] for line in run["history"] if "dev" in line])
    if rise:
        return curve[-1] - curve[max(0, len(curve) * 4 // 5 - 1)]
    return (np.maximum.accumulate(curve) - curve)[len(curve) // 2 :].max()


def verdict(claim: Claim, differences: Sequence[Estimate]) -> str:
    """`differences` are the claim's row minus each thing that it is compared with."""
    intervals = np.array([each.interval for each in differences]) * (-1 if claim.lower else 1)
    if (intervals.max(axis=1) < 0).any():
        return "contradicted"
    if claim.or_equal or (intervals.min(axis=1) > 0).all():
        return "supported"
    return "too noisy to tell"
