"""The questions that can be trained on."""

import logging

import numpy as np

from asreader_tf.corpus import Corpus
from reader_core.errors import InputError

logger = logging.getLogger(__name__)


def trainable_rows(corpus: Corpus) -> np.ndarray:
    """The reader can only point, so it can't learn an answer that the document lacks."""
    rows = np.flatnonzero(corpus.answerable)
    left_out = f"{len(corpus) - len(rows):,} left out with no answer in the document"
    if not len(rows):
        raise InputError(f"nothing to train on in {len(corpus):,} questions ({left_out})")
    level = logging.INFO if len(rows) == len(corpus) else logging.WARNING
    logger.log(level, f"{len(rows):,} of {len(corpus):,} questions to train on ({left_out})")
    return rows
