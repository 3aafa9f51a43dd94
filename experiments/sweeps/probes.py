"""A new model of each reader, with the fixed texts that its fingerprint is taken on.

Stored fingerprints depend on every value here.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import keras
import numpy as np

import asreader_tf.settings
import carc_tf.settings
import cloze_reader.batches
import cloze_reader.corpus
from asreader_tf import ASReader, Question
from carc_reader.reading import Reading
from carc_tf import CARC, Example
from reader_core.text.vectors import Vectors
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs

_WORDS = ["XXXXX", "ann", "met", "Bob", "in", "who", "left", ".", "?"]
_PASSAGES = ("Ann met Bob in 1914 . Then Ann left .", "Bob left Oslo .")
_DRAWN_WORDS = f"{' '.join(_PASSAGES)} who , internationalisation é".split()


def fixed(shape: tuple[int, ...]) -> np.ndarray:
    # NumPy promises that this generator's stream never changes.
    return np.asarray(np.random.RandomState(list(shape) or 0).standard_normal(shape), np.float32)


def _drawn(lengths: Sequence[tuple[int, int]]) -> list[tuple[str, str]]:
    """Passages and questions of these lengths."""
    draw = np.random.RandomState(0).choice
    return [
        (" ".join(draw(_DRAWN_WORDS, read)), " ".join([*draw(_DRAWN_WORDS, asked - 1), "XXXXX"]))
        for read, asked in lengths
    ]


class Probe:
    settings_class: ClassVar[Any]
    short_questions: ClassVar[Sequence[str]]
    target: ClassVar[Sequence[int]]

    def __init__(self, settings: Any) -> None:
        self.model = self.make_model(settings)
        self.short = self.batch(list(zip(_PASSAGES, self.short_questions, strict=True)))
        self.long = self.batch(_drawn([(400, 50)]))  # some layers act only on long texts
        rows = _drawn([(length, length // 3) for length in range(6, 22)])  # or drop only a few rows
        self.taught = self.batch(rows), np.array([self.target] * len(rows), np.int32)

    def make_model(self, settings: Any) -> Any:
        raise NotImplementedError

    def batch(self, pairs: Sequence[Sequence[str]]) -> Inputs:
        """Of passages and their questions."""
        raise NotImplementedError

    def log_probs(self, inputs: Inputs) -> np.ndarray:
        """Of each possible answer, in one row."""
        raise NotImplementedError


class _CarcProbe(Probe):
    settings_class = carc_tf.settings.Settings
    short_questions = ("Who met Bob ?", "Who left in 1914 , then ?")
    target = (2, 4)

    def make_model(self, settings: Any) -> CARC:
        return CARC.with_vectors(settings, Vectors(_WORDS, fixed((len(_WORDS), 300))))

    def batch(self, pairs: Sequence[Sequence[str]]) -> Inputs:
        reading = Reading(self.model, [Example("", asked, read) for read, asked in pairs])
        return reading.batcher.inputs(reading.corpus.passages, reading.corpus.questions)

    def log_probs(self, inputs: Inputs) -> np.ndarray:
        outputs = keras.ops.convert_to_numpy(self.model(inputs))
        return outputs.swapaxes(1, 2)[inputs["passage"] > 0].ravel()


class _ClozeProbe(Probe):
    settings_class = asreader_tf.settings.Settings
    short_questions = ("Then XXXXX left .",) * 2
    target = (0,)

    def make_model(self, settings: Any) -> ASReader:
        return ASReader(settings, len(_WORDS))

    def batch(self, pairs: Sequence[Sequence[str]]) -> Inputs:
        questions = (Question("", read.split(), asked.split()) for read, asked in pairs)
        corpus = cloze_reader.corpus.Corpus.open(questions)
        batcher = cloze_reader.batches.Batcher(corpus, Vocabulary(_WORDS), self.model.settings)
        return batcher.inputs([corpus[row] for row in range(len(corpus))])

    def log_probs(self, inputs: Inputs) -> np.ndarray:
        return np.log(keras.ops.convert_to_numpy(self.model(inputs))[inputs["candidates"]])


PROBES: dict[str, type[Probe]] = {"carc": _CarcProbe, "asreader": _ClozeProbe}
