"""Fitting the six numbers of `carc_reader.documents.ranking`."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

from carc_reader.documents.ranking import Signs, ranked
from experiments.documents.accuracy import is_right
from experiments.documents.questions import Asked

_RIDGE = 1e-4
_NOTHING = -1e3  # the sum of a place that no candidate fills


def fit(*sets: Sequence[Asked]) -> tuple[Signs, float]:
    """First the weights that best pick a right candidate where there is one. Then the sum of "no
    answer" with which the best one's score is its chance. Each set counts alike."""
    asked = [question for questions in sets for question in questions if question.candidates]
    shares = np.array(
        [1 / len(questions) for questions in sets for question in questions if question.candidates]
    )
    signs = np.zeros((len(asked), max(len(x.right) for x in asked), len(Signs._fields)))
    filled, right = np.zeros((2, *signs.shape[:2]), bool)
    for row, (_, candidates, truths) in enumerate(asked):
        slots = row, slice(len(candidates))
        signs[slots] = [its_signs for _, its_signs in candidates]
        filled[slots], right[slots] = True, truths

    def picking_loss(weights: np.ndarray) -> float:
        every, good = (
            logsumexp(np.where(x, signs @ weights, _NOTHING), 1) for x in (filled, right)
        )
        return shares @ ((every - good) * right.any(axis=1)) + _RIDGE * weights @ weights

    weights = Signs(*minimize(picking_loss, np.zeros(signs.shape[2])).x.round(2).tolist())
    best = [ranked(question.candidates, weights, _NOTHING)[0] for question in asked]
    were_right = np.array([is_right(x.example, y) for x, y in zip(asked, best, strict=True)])
    totals = logsumexp(np.where(filled, signs @ weights, _NOTHING), 1)
    unopposed = np.array([evidence.score for evidence in best])

    def chance_loss(no_answer: float) -> float:
        chances = (unopposed / (1 + np.exp(no_answer - totals))).clip(1e-6, 1 - 1e-6)
        return -shares @ np.log(np.where(were_right, chances, 1 - chances))

    return weights, round(float(minimize_scalar(chance_loss, bounds=(-20, 20)).x), 2)
