"""Scoring a model on dev data while it trains, which also calibrates one with `no_answer`."""

import functools
import logging
from collections.abc import Sequence

import numpy as np

from carc_reader import chances
from carc_reader.corpus import Corpus
from carc_reader.examples import Example
from carc_reader.reading import Reading
from carc_reader.scoring import question_scores, score
from carc_tf.data.negatives import Negatives
from carc_tf.model import CARC

logger = logging.getLogger(__name__)

FEWEST_TO_CALIBRATE = 200  # answered questions; with fewer, a model keeps the calibration it has
NEGATIVES_PER_ANSWER = 0.5


class Evaluation:
    """EM and F1 are those of the answered questions, each given its best span."""

    def __init__(self, dev: Sequence[Example], corpus: Corpus, no_answer: bool) -> None:
        self.answered = [example for example in dev if example.answers]
        self.latest_answers: list[str] = []  # to those questions
        count = round(NEGATIVES_PER_ANSWER * len(self.answered))
        self.negatives = negatives_among(dev, corpus, count) if no_answer else []
        self.calibrates = bool(self.negatives) and len(self.answered) >= FEWEST_TO_CALIBRATE
        if no_answer and not self.calibrates:
            logger.warning(
                "The model keeps the calibration that it starts with, so its scores may be off: a "
                "new one needs %d answered dev questions on several passages, and there are %d",
                *(FEWEST_TO_CALIBRATE, len(self.answered)),
            )
        self._reading = functools.cache(
            lambda model: Reading(model, self.answered + self.negatives)
        )

    def __call__(self, model: CARC) -> dict[str, float]:
        reading, count = self._reading(model), len(self.answered)
        spans = [answers[0] for answers in reading.spans(1)]
        texts = [reading.answer(row, span).answer for row, span in enumerate(spans[:count])]
        self.latest_answers = texts
        given = list(zip(self.answered, texts, strict=True))
        scores = score(self.answered, texts)
        scores["loss"] = reading.mean_loss()
        if not self.negatives:
            return scores
        evidence = np.array([span.evidence for span in spans])
        if self.calibrates:
            right = np.zeros(len(spans))
            right[:count] = [question_scores(*pair).f1 >= chances.RIGHT_F1 for pair in given]
            model.no_answer.calibration.assign(chances.fit_calibration(evidence, right))
        answerable = chances.calibrated(evidence, model.no_answer.calibration.numpy())
        auc = chances.auc(answerable[:count], answerable[count:])
        return scores | {"answerable_auc": 100 * auc}


def negatives_among(examples: Sequence[Example], corpus: Corpus, count: int) -> list[Example]:
    """Up to `count`, shared evenly between the marked ones, the near and the far."""
    negatives, random = Negatives(examples, corpus), np.random.default_rng(0)
    marked = [
        row for row, example in enumerate(examples) if example.unanswerable and not example.answers
    ]
    kinds = np.array([marked, marked], np.int64).T, negatives.near(), negatives.far(random)
    pairs: list[list[int]] = []
    for done, kind in enumerate(sorted(kinds, key=len)):
        pairs += random.permutation(kind)[: (count - len(pairs)) // (len(kinds) - done)].tolist()
    return [
        Example("", examples[asked].question, examples[read].context, unanswerable=True)
        for asked, read in pairs
    ]
