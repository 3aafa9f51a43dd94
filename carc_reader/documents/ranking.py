"""The score of an answer from documents: its chance against its rivals, and against none.

That is a softmax of a weighted sum of signs. `python -m experiments.bundled.ranking` fits it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from carc_reader.documents.evidence import Evidence
from carc_reader.documents.searching import Hit


class Signs(NamedTuple):
    odds: float  # the logarithm of the odds that the model gives the answer
    answerable: float  # the model's chance that the passage has any answer
    coverage: float  # of the question, by the sentence and its passage
    match: float  # the passage's BM25, as a share of the best one's
    unfitting: float  # 1 if it looks like no answer to such a question


Candidate = tuple[Evidence, Signs]

# For the bundled model. docs/documents.md says what they were fitted on.
WEIGHTS = Signs(odds=0.44, answerable=3.41, coverage=4.69, match=3.09, unfitting=-2.61)
NO_ANSWER = 6.16

_WIDEST_GAP = 2.0  # a passage that the search puts further behind hardly ever wins


def worth_reading(hits: Sequence[Hit], at_least: int) -> list[Hit]:
    leads = [WEIGHTS.coverage * hit.coverage.max() + WEIGHTS.match * hit.match for hit in hits]
    order = np.argsort(np.negative(leads), kind="stable")
    close = sum(lead >= leads[order[0]] - _WIDEST_GAP for lead in leads)
    return [hits[at] for at in order[: max(close, at_least)]]


def ranked(
    candidates: Sequence[Candidate], weights: Signs = WEIGHTS, no_answer: float = NO_ANSWER
) -> list[Evidence]:
    """The best answer of each sentence with its chance, likeliest first.

    Sentences that agree are no rivals, so the best of them gets the chance of them all. A mere
    copy of a sentence adds nothing.
    """
    sums: dict[tuple[str, str], tuple[float, Evidence]] = {}
    weighed = ((float(np.dot(signs, weights)), evidence) for evidence, signs in candidates)
    for logit, evidence in sorted(weighed, key=lambda pair: -pair[0]):
        answer = evidence.answer.casefold().removeprefix("the ")
        sums.setdefault((answer, evidence.sentence), (logit, evidence))
    total = np.logaddexp.reduce([no_answer, *(logit for logit, _ in sums.values())])
    chances = {key: math.exp(logit - total) for key, (logit, _) in sums.items()}
    leaders: dict[str, tuple[str, str]] = {}
    for key in sums:
        if (leader := leaders.setdefault(key[0], key)) != key:
            chances[leader] += chances[key]
    best: dict[str, Evidence] = {}
    for key in sorted(chances, key=lambda key: -chances[key]):
        best.setdefault(key[1], replace(sums[key][1], score=min(chances[key], 1.0)))
    return list(best.values())
