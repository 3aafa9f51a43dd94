"""The batches behind `CARC.dataset`."""

import math
from collections.abc import Sequence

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
from reader_core.training.epochs import Epochs
from reader_core.types import Batch, Inputs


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


def with_targets(model: SpanModel, examples: Sequence[Example], settings: Settings) -> Epochs:
    corpus = Corpus.of(examples, model.token_pattern)
    varied = TrainingSet(corpus, settings.changed({"long_examples": "window"}), examples)
    repairs.report(examples, varied)
    batcher, as_written = varied.batcher(model.vocabulary), varied.as_written()
    plan = BatchPlan(varied.lengths, settings.batch_size, settings.pool_batches, settings.seed)
    by_length = np.array_split(np.argsort(as_written.lengths, kind="stable"), plan.steps_per_epoch)

    def plain(number: int) -> Batch:
        indices = by_length[number]
        return as_written.batch(batcher, indices, Draws(0, 0, range(len(indices))))

    def taught(step: int) -> Batch:
        indices = plan.batch(step)
        return varied.batch(batcher, indices, Draws(settings.seed, step, range(len(indices))))

    return Epochs(plan.steps_per_epoch, plain, taught)


def in_order(model: SpanModel, examples: Sequence[Example], settings: Settings) -> Epochs:
    reading = Reading(model, examples)
    windows = np.array([reading.ranker.windows(row).ranges[0] for row in range(len(examples))])

    def batch(number: int) -> Inputs:
        rows = slice(number * settings.batch_size, (number + 1) * settings.batch_size)
        return reading.batcher.inputs(windows[rows], reading.corpus.questions[rows])

    return Epochs(math.ceil(len(examples) / settings.batch_size), batch)
