"""What a training step needs on any backend: its optimiser, and its batch cut into parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from reader_core.text.plan import BatchPlan
from reader_core.training.settings import TrainingSettings
from reader_core.types import Batch, Inputs, Tensor

MakeBatch = Callable[[np.ndarray, np.random.Generator], Batch]


class _ShortMemoryAtFirst(keras.optimizers.Optimizer):
    """Keras's moving average begins at the first step's weights, and a short run would keep mostly
    those. So it spans only the last tenth or so of the steps, until its decay takes over."""

    @property
    def ema_momentum(self) -> Tensor:
        step = ops.cast(self.iterations, "float32")
        return ops.minimum(self._decay, (1 + step) / (10 + step))

    @ema_momentum.setter
    def ema_momentum(self, decay: float) -> None:
        self._decay = decay


class _Adam(_ShortMemoryAtFirst, keras.optimizers.Adam):
    pass


class _Adadelta(_ShortMemoryAtFirst, keras.optimizers.Adadelta):
    pass


def make_optimizer(
    settings: TrainingSettings, precision: str = "float32", replicas: int = 1
) -> keras.Optimizer:
    rate = settings.learning_rate
    if settings.schedule == "cosine":
        warmup = min(settings.warmup_steps, settings.steps // 10)
        rate = keras.optimizers.schedules.CosineDecay(
            0.0 if warmup else rate,
            decay_steps=settings.steps - warmup,
            warmup_target=rate if warmup else None,
            warmup_steps=warmup,
        )
    shared = {
        "name": settings.optimizer,
        "learning_rate": rate,
        "global_clipnorm": settings.clip_norm / replicas,  # each replica clips its share
        "weight_decay": settings.weight_decay or None,
    }
    if settings.average_weights:
        shared |= {"use_ema": True, "ema_momentum": settings.average_weights}
    if settings.optimizer == "adadelta":
        optimizer = _Adadelta(rho=0.95, epsilon=1e-6, **shared)
    else:
        optimizer = _Adam(**shared)
    return keras.optimizers.LossScaleOptimizer(optimizer) if precision == "float16" else optimizer


def inner_optimizer(optimizer: keras.Optimizer) -> keras.Optimizer:
    """Without the loss scaling that float16 puts round it."""
    return getattr(optimizer, "inner_optimizer", optimizer)


def weight_averages(optimizer: keras.Optimizer) -> list[keras.Variable]:
    """One for each trainable weight, in their order, if the optimiser keeps any."""
    return [each for each in optimizer.variables if each.name.endswith("_average")]


class Part(NamedTuple):
    inputs: Inputs
    targets: np.ndarray
    weight: np.float32  # of each example's loss
    seeds: np.ndarray  # (dropout states, 2)


@dataclass(frozen=True)
class Parts:
    """Cuts each step's batch between replicas, cores, and the turns that accumulate gradients.

    All of a part's randomness comes from the seed and its place in the run. So replicas draw
    different masks, and a resumed run draws the same ones with no state to restore.
    """

    plan: BatchPlan
    make_batch: MakeBatch
    replicas: int
    per_replica: int
    at_once: int  # of a replica's parts, on a core or more each
    dropout_states: int

    def part(self, step: int, turn: int, replica: int) -> Part:
        whole = self.plan.batch(step)
        place = turn * self.replicas + replica
        own = whole[place :: self.replicas * self.per_replica]
        random, masks = (
            np.random.default_rng([self.plan.seed, step, place, use]) for use in (1, 2)
        )
        seeds = masks.integers(2**30, size=(self.dropout_states, 2), dtype=np.int32)
        # A replica that a short batch leaves idle must still join the others, with no weight.
        inputs, targets = self.make_batch(own if len(own) else whole[:1], random)
        return Part(inputs, targets, np.float32(1 / len(whole) if len(own) else 0), seeds)
