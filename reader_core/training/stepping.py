"""What a training step needs on any backend: its optimiser, and its batch cut into parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from reader_core.text.plan import BatchPlan, Draws
from reader_core.training.settings import TrainingSettings
from reader_core.types import Batch, Inputs, Tensor

MakeBatch = Callable[[np.ndarray, Draws], Batch]  # of some examples' indices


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


def rate_schedule(settings: TrainingSettings) -> float | Callable[[int], Tensor]:
    """The learning rate, or a function from the number of steps that were taken to it."""
    if settings.schedule != "cosine":
        return settings.learning_rate
    warmup = min(settings.warmup_steps, settings.steps // 10)
    return keras.optimizers.schedules.CosineDecay(
        0.0 if warmup else settings.learning_rate,
        decay_steps=settings.steps - warmup,
        warmup_target=settings.learning_rate if warmup else None,
        warmup_steps=warmup,
    )


def make_optimizer(
    settings: TrainingSettings, precision: str = "float32", replicas: int = 1
) -> keras.Optimizer:
    shared = {
        "name": settings.optimizer,
        "learning_rate": rate_schedule(settings),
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
    return [variable for variable in optimizer.variables if variable.name.endswith("_average")]


def take_averages(model: keras.Model, optimizer: keras.Optimizer) -> None:
    """Give a model the averaged weights, if the optimiser keeps any."""
    for weight, average in zip(model.trainable_weights, weight_averages(optimizer), strict=False):
        weight.assign(average.numpy())


class Part(NamedTuple):
    inputs: Inputs
    targets: np.ndarray
    weight: np.float32  # of each example's loss
    noise: np.ndarray  # (examples, width), of which our layers make their dropout masks
    seeds: np.ndarray  # (dropout states, 2), for any layer that draws through Keras


@dataclass(frozen=True)
class Parts:
    """Cuts each step's batch between replicas, cores, and the turns that accumulate gradients."""

    plan: BatchPlan
    make_batch: MakeBatch
    replicas: int
    per_replica: int
    at_once: int  # of a replica's parts, on a core or more each
    noise_width: int
    dropout_states: int

    def part(self, step: int, turn: int, replica: int) -> Part:
        whole, first = self.plan.batch(step), turn * self.replicas + replica
        places = list(range(first, len(whole), self.replicas * self.per_replica))
        weight = np.float32(1 / len(whole) if places else 0)
        # A replica that a short batch leaves idle must still join the others, with no weight.
        draws = Draws(self.plan.seed, step, places or [0])
        inputs, targets = self.make_batch(whole[draws.places], draws)
        noise, seeds = draws.noise(self.noise_width), draws.seeds(self.dropout_states)
        return Part(inputs, targets, weight, noise, seeds)
