"""What a cell's model computes, in a few numbers: its outputs on a fixed text with fixed weights.

A weight's values follow from its shape alone, so renaming or reordering layers changes nothing.
"""

import dataclasses
import functools
import math
from typing import Any

import keras
import numpy as np

import asreader_tf.settings
import carc_tf.settings
import cloze_reader.batches
import cloze_reader.corpus
from asreader_tf import ASReader, Question
from carc_reader.reading import Reading
from carc_tf import CARC, Example
from experiments.sweeps.records import Record
from reader_core import stored
from reader_core.errors import InputError
from reader_core.text.vectors import Vectors
from reader_core.text.vocabulary import Vocabulary
from reader_core.training.settings import TrainingSettings

TOLERANCE = 0.01  # in log-probability, which leaves room for a GPU's rounded products

_WORDS = ["XXXXX", "ann", "met", "Bob", "in", "who", "left", ".", "?"]
_PASSAGES = ("Ann met Bob in 1914 . Then Ann left .", "Bob left Oslo .")
_SETTINGS = {"carc": carc_tf.settings.Settings, "asreader": asreader_tf.settings.Settings}


def of(settings: TrainingSettings) -> Record:
    return {"reader": settings.reader, "outputs": _outputs(_architecture(settings))}


def has_changed(record: Record) -> bool:
    """Whether today's code makes another model of a record's settings than the one it measured."""
    then = record["fingerprint"]
    try:
        now = of(_SETTINGS[then["reader"]](**stored.settings(record["settings"])))["outputs"]
    except InputError:  # someone's own layer, whose file only their table's own command imports
        return False
    same_size = len(now) == len(then["outputs"])
    return not (same_size and np.allclose(now, then["outputs"], rtol=0, atol=TOLERANCE))


def _architecture(settings: Any) -> Any:
    """Without the settings of training, so that rows which differ only in those are built once."""
    return settings.changed(dataclasses.asdict(TrainingSettings()))


@functools.cache
def _outputs(settings: Any) -> list[float]:
    is_carc = isinstance(settings, carc_tf.settings.Settings)
    log_probs = _of_carc(settings) if is_carc else _of_cloze(settings)
    return [round(float(value), 4) for value in log_probs]


def _of_carc(settings: carc_tf.settings.Settings) -> np.ndarray:
    model = CARC.with_vectors(settings, Vectors(_WORDS, _fixed((len(_WORDS), 300))))
    questions = ("Who met Bob ?", "Who left in 1914 , then ?")
    reading = Reading(
        model, [Example("", *pair) for pair in zip(questions, _PASSAGES, strict=True)]
    )
    inputs = reading.batcher.inputs(reading.corpus.passages, reading.corpus.questions)
    return _run(model, inputs).swapaxes(1, 2)[inputs["passage"] > 0].ravel()


def _of_cloze(settings: asreader_tf.settings.Settings) -> np.ndarray:
    asked = ["Then", "XXXXX", "left", "."]
    corpus = cloze_reader.corpus.Corpus.open(
        Question("", text.split(), asked) for text in _PASSAGES
    )
    batcher = cloze_reader.batches.Batcher(corpus, Vocabulary(_WORDS), settings)
    inputs = batcher.inputs([corpus[0], corpus[1]])
    return np.log(_run(ASReader(settings, len(_WORDS)), inputs)[inputs["candidates"]])


def _run(model: keras.Model, inputs: dict[str, np.ndarray]) -> np.ndarray:
    for weight in model.trainable_weights:
        # Over the usual 1/√n, or a deep model's outputs would hardly depend on its first layers.
        weight.assign(_fixed(weight.shape) * min(1, 2 / math.sqrt((*weight.shape, 1)[0])))
    return keras.ops.convert_to_numpy(model(inputs))


def _fixed(shape: tuple[int, ...]) -> np.ndarray:
    # NumPy promises that this generator's stream never changes.
    return np.asarray(np.random.RandomState(list(shape) or 0).standard_normal(shape), np.float32)
