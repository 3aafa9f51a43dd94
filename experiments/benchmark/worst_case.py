"""The largest batches that the paper's limits allow, with no word repeated in them."""

import numpy as np

from carc_tf import CARC
from carc_tf.settings import Settings
from reader_core.training.trainer import Task, Trainer, open_devices
from reader_core.types import Batch

_VOCABULARY_SIZE, _VECTOR_DIM = 120_000, 300


def batch(
    settings: Settings, size: int, passage_tokens: int, question_tokens: int, most_words: int = 0
) -> Batch:
    """With `most_words`, the words repeat after so many."""
    random, tokens = np.random.default_rng(0), size * (passage_tokens + question_tokens)
    count = min(most_words or tokens, tokens)
    words = 1 + np.arange(tokens, dtype=np.int32) % count
    passage, question = np.split(words.reshape(size, -1), [passage_tokens], axis=1)
    inputs = {
        "offsets": np.zeros((size, passage_tokens, 2), np.int32),
        "passage": passage,
        "question": question,
        "word_chars": random.integers(1, 256, (count + 1, settings.word_chars), np.int32),
        "word_ids": random.integers(_VOCABULARY_SIZE, size=count + 1, dtype=np.int32),
    }
    return inputs, np.sort(random.integers(passage_tokens, size=(size, 2), dtype=np.int32))


def model(settings: Settings) -> CARC:
    return CARC(settings, _VOCABULARY_SIZE, _VECTOR_DIM)


def trainer(settings: Settings, *sizes: int) -> Trainer:
    """`sizes` are the last arguments of `batch`, if they are not to be the limits."""
    sizes = sizes or (settings.train_passage_tokens, settings.train_question_tokens)
    task = Task(
        lambda: model(settings),
        lengths=np.full(settings.batch_size, sizes[0]),
        make_batch=lambda indices, _: batch(settings, len(indices), *sizes),
        evaluate=lambda _: {},
        metric="",
        data={},
    )
    return Trainer(task, settings, open_devices(settings))


def read_test_batch(reader: CARC) -> None:
    reader.infer(reader.read, batch(reader.settings, reader.settings.batch_size, 1_000, 100)[0])
