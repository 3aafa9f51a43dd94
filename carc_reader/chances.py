"""The score of a model that can say "no answer": the chance that a span is right.

It is a logistic function of two figures: the log-odds of the span against every other outcome, and
the log-probability that the passage has an answer at all.
"""

from collections.abc import Sequence

import numpy as np

UNCALIBRATED = (0.0, 1.0, 0.0)  # which leaves a span its probability
RIGHT_F1 = 0.5
LOW_SCORE = 0.2  # below it, an answer is nearly always wrong
CERTAINTY = 1 - 1e-6  # beyond it, float32 tells no odds

_RIDGE = 1.0  # towards UNCALIBRATED, so that a set with no wrong answer still has a fit
_NEWTON_STEPS = 25


def is_calibrated(calibration: Sequence[float] | None) -> bool:
    """Whether a model's scores were fitted to how often it is right."""
    return calibration is not None and tuple(calibration) != UNCALIBRATED


def log_answerable(logits: np.ndarray) -> np.ndarray:
    """(batch, 2, T) -> (batch,). The logit of "no answer" is 0."""
    highest = logits.max(axis=2)
    totals = highest + np.log(np.exp(logits - highest[:, :, None]).sum(axis=2))
    return -np.logaddexp(0, -totals.sum(axis=1))


def log_odds(probability: np.ndarray | float) -> np.ndarray:
    probability = np.clip(probability, 1e-30, CERTAINTY)
    return np.log(probability) - np.log1p(-probability)


def evidence(probability: np.ndarray, log_answerable: np.ndarray) -> np.ndarray:
    """(..., 3), given a span's `probability` among the spans of its passage."""
    odds = log_odds(np.float64(probability) * np.exp(log_answerable))
    return np.stack([np.ones_like(odds), odds, log_answerable], axis=-1)


def calibrated(evidence: np.ndarray, calibration: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -evidence @ np.asarray(calibration)))


def fit_calibration(evidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method. A likelier span never gets a lower chance."""
    weights = np.zeros(3)
    for _ in range(_NEWTON_STEPS):
        chances = calibrated(evidence, weights)
        slope = evidence.T @ (chances - right) + _RIDGE * (weights - UNCALIBRATED)
        curvature = (evidence.T * chances * (1 - chances)) @ evidence + _RIDGE * np.eye(3)
        weights -= np.linalg.solve(curvature, slope)
    return weights if weights[1] > 0 else np.array(UNCALIBRATED)


def auc(higher: Sequence[float] | np.ndarray, lower: Sequence[float] | np.ndarray) -> float:
    """The chance that one of `higher` outscores one of `lower`. A tie counts half."""
    ordered = np.sort(lower)
    beaten = ordered.searchsorted(higher, "left") + ordered.searchsorted(higher, "right")
    return float(np.mean(beaten) / 2 / len(ordered))
