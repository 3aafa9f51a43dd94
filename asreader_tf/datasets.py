"""The batches behind a cloze model's `dataset`."""

import math

import numpy as np

from asreader_tf.settings import Settings
from asreader_tf.training_set import trainable_rows
from cloze_reader.batches import Batcher
from reader_core.text.plan import BatchPlan, Draws
from reader_core.training.epochs import Epochs
from reader_core.types import Batch, Inputs


def with_targets(batcher: Batcher, settings: Settings) -> Epochs:
    """Training leaves out a question whose answer is not in its document. Evaluation counts it."""
    rows, lengths = trainable_rows(batcher.corpus), batcher.corpus.lengths
    plan = BatchPlan(lengths[rows], settings.batch_size, settings.pool_batches, settings.seed)
    by_length = np.array_split(np.argsort(lengths, kind="stable"), plan.steps_per_epoch)

    def taught(step: int) -> Batch:
        chosen = rows[plan.batch(step)]
        return batcher.batch(chosen, Draws(settings.seed, step, range(len(chosen))))

    return Epochs(plan.steps_per_epoch, lambda number: batcher.batch(by_length[number]), taught)


def in_order(batcher: Batcher, settings: Settings) -> Epochs:
    corpus, size = batcher.corpus, settings.batch_size

    def batch(number: int) -> Inputs:
        return batcher.inputs([corpus[row] for row in range(len(corpus))[number * size :][:size]])

    return Epochs(math.ceil(len(corpus) / size), batch)
