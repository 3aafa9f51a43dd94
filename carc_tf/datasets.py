"""The batches behind `CARC.dataset`: a function from a batch's number, and an epoch's count."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from carc_tf.batches import Batcher
from carc_tf.corpus import Corpus
from carc_tf.examples import Example
from carc_tf.reading import Reading
from carc_tf.settings import Settings
from carc_tf.training_set import TrainingSet
from reader_core.plan import BatchPlan
from reader_core.types import Batch, Inputs

if TYPE_CHECKING:
    from carc_tf.model import CARC

Batches = tuple[Callable[[int], Batch | Inputs], int]


def shuffled(model: "CARC", examples: Sequence[Example], settings: Settings) -> Batches:
    corpus = Corpus.of(examples, model.token_pattern)
    usable = TrainingSet(corpus, settings.changed({"long_examples": "window"}))
    usable.report()
    batcher = Batcher(corpus, model.vocabulary, settings)
    plan = BatchPlan(usable.lengths, settings.batch_size, settings.pool_batches, settings.seed)

    def batch(step: int) -> Batch:
        return usable.batch(batcher, plan.batch(step), np.random.default_rng([settings.seed, step]))

    return batch, plan.steps_per_epoch


def in_order(model: "CARC", examples: Sequence[Example], settings: Settings) -> Batches:
    reading = Reading(model, examples)
    windows = np.array([reading.ranker.windows(row).ranges[0] for row in range(len(examples))])

    def batch(number: int) -> Inputs:
        rows = slice(number * settings.batch_size, (number + 1) * settings.batch_size)
        return reading.batcher.inputs(windows[rows], reading.corpus.questions[rows])

    return batch, math.ceil(len(examples) / settings.batch_size)
