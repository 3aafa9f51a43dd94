"""The questions that can be trained on."""

import logging
import math

import numpy as np

from cloze_reader.corpus import Corpus
from cloze_reader.overlap import HeldOutText
from cloze_reader.questions import Question
from reader_core.errors import InputError

logger = logging.getLogger(__name__)

MOST_HELD_OUT = 2_000  # as many as CBT's validation sets have


def hold_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """The questions to train on, and the last tenth. A book's questions share their sentences, so
    those just before it that share text with it go to neither."""

    def question(index: int) -> Question:
        row = corpus[index]
        document, asked = ([corpus.words[word] for word in text] for text in row[:2])
        return Question("", document, asked, answer=corpus.words[row.answer])

    first = kept = len(corpus) - min(math.ceil(len(corpus) / 10), MOST_HELD_OUT)
    held_out = HeldOutText(map(question, range(first, len(corpus))))
    while kept and held_out.shares_text_with(question(kept - 1)):
        kept -= 1
    if not kept:
        raise InputError(f"{len(corpus):,} questions are too few to hold some out: give dev data")
    logger.info(
        f"No dev data was given, so the last {len(corpus) - first:,} questions are held out, and "
        f"{first - kept:,} that share text with them are left out"
    )
    train = corpus.only(slice(kept))
    unread = np.concatenate([text for at in range(kept, len(corpus)) for text in corpus[at][:3]])
    train.counts = corpus.counts - np.bincount(unread, minlength=len(corpus.counts))
    return train, corpus.only(slice(first, None))


def trainable_rows(corpus: Corpus) -> np.ndarray:
    """The reader can only point, so it can't learn an answer that the document lacks."""
    rows = np.flatnonzero(corpus.answerable)
    left_out = f"{len(corpus) - len(rows):,} left out with no answer in the document"
    if not len(rows):
        raise InputError(f"nothing to train on in {len(corpus):,} questions ({left_out})")
    level = logging.INFO if len(rows) == len(corpus) else logging.WARNING
    logger.log(level, f"{len(rows):,} of {len(corpus):,} questions to train on ({left_out})")
    return rows
