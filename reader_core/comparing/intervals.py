"""Figures with bootstrap intervals, for comparisons and reports."""

from dataclasses import dataclass

import numpy as np

RESAMPLES = 1_000
_AT_ONCE = 50_000  # figures, which then stay in a core's cache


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
        means = []
        for size in np.diff([*range(0, RESAMPLES, 1 + _AT_ONCE // figures.size), RESAMPLES]):
            runs = of_seeds.integers(seeds, size=(size, seeds))
            drawn = figures[runs].mean(axis=1)  # (size, count)
            questions = of_questions.integers(count, size=(size, count))
            means.append(drawn.take(questions + count * np.arange(size)[:, None]).mean(axis=1))
        return cls(float(figures.mean()), np.concatenate(means))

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
