"""The examples that can be trained on, and the part of each passage that training reads."""

import numpy as np

from carc_reader.batches import Batcher
from carc_reader.corpus import NO_ANSWER, Corpus, lengths_of
from carc_tf.settings import Settings
from reader_core.types import Batch


class TrainingSet:
    """Leaves out the examples that have no answer to learn or are too long."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        answered = corpus.answers[:, 0] != NO_ANSWER
        widths = lengths_of(corpus.passages)
        long_passage = widths > settings.train_passage_tokens
        too_long = long_passage | (lengths_of(corpus.questions) > settings.train_question_tokens)
        dropped = answered & too_long & (settings.long_examples == "drop")
        self.corpus, self.rows = corpus, np.flatnonzero(answered & ~dropped)

        # A window leaves a long answer as much context again, as far as the model reads at once.
        roomy = np.minimum(2 * (lengths_of(corpus.answers) + 1), settings.whole_passage_tokens)
        window = np.maximum(min(settings.window_tokens, settings.train_passage_tokens), roomy)
        self.lengths = np.where(long_passage, np.minimum(window, widths), widths)[self.rows]

    def batch(self, batcher: Batcher, indices: np.ndarray, random: np.random.Generator) -> Batch:
        """A long passage gives a new window around its answer each time."""
        rows, widths = self.rows[indices], self.lengths[indices]
        passages, answers = self.corpus.passages[rows], self.corpus.answers[rows]
        last = np.minimum(answers[:, 1], answers[:, 0] + widths - 1)
        earliest = np.maximum(passages[:, 0], last + 1 - widths)
        latest = np.minimum(answers[:, 0], passages[:, 1] - widths)
        starts = random.integers(earliest, latest, endpoint=True)
        windows = np.stack([starts, starts + widths], axis=1)
        targets = np.stack([answers[:, 0] - starts, last - starts], axis=1).astype(np.int32)
        return batcher.inputs(windows, self.corpus.questions[rows]), targets
