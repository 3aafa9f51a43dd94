"""The batches behind `CARC.dataset`: a function from a batch's number, and an epoch's count."""

import math
from collections.abc import Callable, Sequence

import keras
import numpy as np

from carc_reader.batches import FEATURES
from carc_reader.corpus import Corpus
from carc_reader.examples import Example
from carc_reader.protocols import SpanModel
from carc_reader.reading import Reading
from carc_tf.data import repairs
from carc_tf.data.training_set import TrainingSet
from carc_tf.settings import Settings
from reader_core.text.plan import BatchPlan, Draws
from reader_core.types import Batch, Inputs

Batches = tuple[Callable[[int], Batch | Inputs], int]


def batch_specs(settings: Settings) -> dict[str, keras.InputSpec]:
    """`passage` and `question` index the batch's own table of words, whose row 0 is padding."""
    specs = {
        # Keras counts a batch's examples by the key that sorts first, so this one must lead.
        "offsets": keras.InputSpec("int32", (None, None, 2)),
        "passage": keras.InputSpec("int32", (None, None)),
        "question": keras.InputSpec("int32", (None, None)),
        "word_chars": keras.InputSpec("int32", (None, settings.word_chars)),
        "word_ids": keras.InputSpec("int32", (None,)),
    }
    if settings.token_features:
        features = keras.InputSpec("float32", (None, None, FEATURES))
        specs |= {"passage_features": features, "question_features": features}
    return specs


def shuffled(model: SpanModel, examples: Sequence[Example], settings: Settings) -> Batches:
    corpus = Corpus.of(examples, model.token_pattern)
    usable = TrainingSet(corpus, settings.changed({"long_examples": "window"}), examples)
    repairs.report(examples, usable)
    batcher = usable.batcher(model.vocabulary)
    plan = BatchPlan(usable.lengths, settings.batch_size, settings.pool_batches, settings.seed)

    def batch(step: int) -> Batch:
        indices = plan.batch(step)
        return usable.batch(batcher, indices, Draws(settings.seed, step, range(len(indices))))

    return batch, plan.steps_per_epoch


def in_order(model: SpanModel, examples: Sequence[Example], settings: Settings) -> Batches:
    reading = Reading(model, examples)
    windows = np.array([reading.ranker.windows(row).ranges[0] for row in range(len(examples))])

    def batch(number: int) -> Inputs:
        rows = slice(number * settings.batch_size, (number + 1) * settings.batch_size)
        return reading.batcher.inputs(windows[rows], reading.corpus.questions[rows])

    return batch, math.ceil(len(examples) / settings.batch_size)
