"""What the code makes of a cell's settings, in a few numbers that only a real change moves.

    outputs   on a short text, with fixed weights. Any backend and device gives the same.
    trials    by backend and device, since their random draws and rounding differ: the weights that
              a model starts from, its outputs on a long text, and one step of training.

A fixed weight follows from its shape alone, every draw of Keras's has the same seed, and figures of
weights are sorted. So renaming layers, or reordering those of one's own, changes nothing.
"""

import contextlib
import dataclasses
import functools
import math
import random
from collections.abc import Iterable, Iterator
from typing import Any

import keras
import numpy as np

from experiments.sweeps.probes import PROBES, Probe, fixed
from experiments.sweeps.records import Record
from reader_core.errors import InputError
from reader_core.layers import hardware
from reader_core.training.settings import TrainingSettings
from reader_core.types import Tensor

# Most figures are logarithms, so these are about a share of a probability or a weight.
_BETWEEN_DEVICES = 0.01
_ON_ONE_DEVICE = {"CPU": 0.001, "GPU": 0.05}  # cards round their products, each in its own way


def of(settings: TrainingSettings, with_trials: bool = True) -> Record:
    # Without the settings of training, rows which differ only in those are tried once.
    return _take(settings.changed(dataclasses.asdict(TrainingSettings())), with_trials)


def agree(now: Record, then: Record) -> bool:
    """In all that both of them hold. Records of format 1 may have no trials."""
    pairs = [(now["outputs"], then["outputs"], _BETWEEN_DEVICES)]
    for place in now["trials"].keys() & then.get("trials", {}).keys():
        tolerance = _ON_ONE_DEVICE[place.split()[-1]]
        pairs.append((now["trials"][place], then["trials"][place], tolerance))
    return all(
        len(new) == len(old) and np.allclose(new, old, rtol=0, atol=tolerance, equal_nan=True)
        for new, old, tolerance in pairs
    )


def has_changed(record: Record) -> bool:
    """Whether today's code makes another model of a record's settings than the one it measured."""
    if not (then := record.get("fingerprint")):
        return False
    try:
        settings = PROBES[then["reader"]].settings_class(**record["settings"])
        now = of(settings, with_trials="trials" in then)
    except InputError:  # someone's own layer, whose file only their table's own command imports
        return False
    return not agree(now, then)


@functools.cache
def _take(settings: Any, with_trials: bool) -> Record:
    keras.utils.set_random_seed(0)
    with _one_seed_for_keras():
        probe = PROBES[settings.reader](settings)
        start = _summary(weight.numpy() for weight in probe.model.trainable_weights)
        for weight in probe.model.trainable_weights:
            # Over the usual 1/√n, or a deep model's outputs would hardly show its first layers.
            weight.assign(fixed(weight.shape) * min(1, 2 / math.sqrt((*weight.shape, 1)[0])))
        outputs, trials = probe.log_probs(probe.short), {}
        if with_trials:
            place = f"{keras.backend.backend()} on a {'GPU' if hardware.gpus() else 'CPU'}"
            trials[place] = _rounded([*start, *_on_long_text(probe), *_one_step(probe)])
    return {"reader": settings.reader, "outputs": _rounded(outputs), "trials": trials}


@contextlib.contextmanager
def _one_seed_for_keras() -> Iterator[None]:
    """Keras takes each initialiser's and dropout's seed from `randint`, in the order of making."""
    randint, random.randint = random.randint, lambda a, b: 1
    try:
        yield
    finally:
        random.randint = randint


def _on_long_text(probe: Probe) -> Iterable[float]:
    try:
        return probe.log_probs(probe.long)[::5]
    except Exception:  # someone's own layer may be made for shorter texts, as their data has
        return ()


def _one_step(probe: Probe) -> list[float]:
    """The loss with dropout on, and how far each weight then moves."""
    weights = probe.model.learnt_weights().values()
    before = [weight.numpy().copy() for weight in weights]
    stepper = _Losses(probe.model)
    stepper.compile(keras.optimizers.SGD(1.0), run_eagerly=True, jit_compile=False)
    loss = stepper.train_on_batch(probe.taught)
    moves = (np.linalg.norm(new.numpy() - old) for new, old in zip(weights, before, strict=True))
    return [loss, *sorted(math.log(0.01 + move) for move in moves)]


class _Losses(keras.Model):
    """A reader's own training losses, which Keras then differentiates on any backend."""

    def __init__(self, reader: Any) -> None:
        super().__init__()
        self.reader, self.built = reader, True

    def call(self, batch: tuple[dict[str, Tensor], Tensor]) -> Tensor:
        return self.reader.training_losses(*batch)

    def compute_loss(self, x: Any, y: Any, y_pred: Tensor, *_: Any, **__: Any) -> Tensor:
        return keras.ops.mean(y_pred) + sum(self.losses)


def _summary(arrays: Iterable[np.ndarray]) -> list[float]:
    """Each array's size, and its direction."""
    sizes, directions = [], []
    for array in arrays:
        size = 1e-6 + np.linalg.norm(array)
        sizes.append(math.log(size))
        directions.append(np.sum(array * fixed(array.shape), dtype=np.float64) / size)
    return sorted(sizes) + sorted(directions)


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 4) for value in values]
