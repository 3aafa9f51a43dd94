"""Dropout with one mask for all time steps (Gal and Ghahramani 2016).

In a run, the host draws a row of noise for each example, and each mask is the next columns of it.
So an example's masks are the same on any backend and device, and in any part of a batch. With no
noise given, as in `fit`, Keras draws them.
"""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from reader_core.types import Shape, Tensor

_LEVELS = 2**16  # of the noise, which is int16


class Noise:
    """Hands out the columns of what `Draws.noise` gave."""

    def __init__(self, values: Tensor) -> None:
        self.values = ops.cast(values, "float32")
        self.taken = 0

    def kept(self, width: int, keep_prob: float) -> Tensor:
        """(examples, width) truths, of which about the share `keep_prob` are true."""
        self.taken += width
        return self.values[:, self.taken - width : self.taken] < (keep_prob - 0.5) * _LEVELS


class NoiseGauge(Noise):
    """Drops nothing from one example, and finds how `wide` a row of noise it needs."""

    def __init__(self) -> None:
        self.taken = self.wide = 0

    def kept(self, width: int, keep_prob: float) -> Tensor:
        self.taken += width
        self.wide = max(self.wide, self.taken)
        return ops.ones((1, width), "bool")


_noise: contextvars.ContextVar[Noise | None] = contextvars.ContextVar("noise", default=None)


@contextlib.contextmanager
def masks_from(noise: Noise | None) -> Iterator[None]:
    """Every `SequenceDropout` that is called inside takes its masks from `noise`, or from Keras."""
    token = _noise.set(noise)
    try:
        yield
    finally:
        _noise.reset(token)


@keras.saving.register_keras_serializable(package="reader_core")
class SequenceDropout(keras.layers.Layer):
    """Drops the same features at every step of a (batch, time, features) sequence.

    Each call draws a new mask, so one instance serves all the inputs of the layer that owns it.
    """

    def __init__(self, keep_prob: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.keep_prob = keep_prob
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def call(self, sequence: Tensor, training: bool = False) -> Tensor:
        scales = self.scales_for(sequence, training)
        return sequence if scales is None else sequence * scales

    def scales_for(self, sequence: Tensor, training: bool) -> Tensor | None:
        """What a call would multiply `sequence` by, (batch, 1, features), if it drops anything."""
        if not training or self.keep_prob == 1:
            return None
        scales = self.scales(ops.shape(sequence)[0], sequence.shape[-1])
        return ops.cast(scales[:, None, :], sequence.dtype)

    def scales(self, batch_size: Tensor, width: int) -> Tensor:
        """A new float32 mask (batch, width): 0 for what is dropped, and 1 / `keep_prob` else."""
        if noise := _noise.get():
            kept = noise.kept(width, self.keep_prob)
        else:
            shape, seed = (batch_size, width), self.seed_generator
            kept = keras.random.uniform(shape, dtype="float32", seed=seed) < self.keep_prob
        return ops.cast(kept, "float32") / self.keep_prob

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return sequence_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"keep_prob": self.keep_prob}


def dropout_states(layer: keras.Layer) -> list[keras.Variable]:
    """The states of a layer's seed generators: its variables that are not weights or metrics."""
    others = {id(variable) for variable in layer.weights + layer.metrics_variables}
    return [variable for variable in layer.variables if id(variable) not in others]


@contextlib.contextmanager
def masks_drawn_again(layer: keras.Layer) -> Iterator[None]:
    """The layer's next call after this block gets the same masks as its call inside."""
    noise, states = _noise.get(), dropout_states(layer)
    taken = noise.taken if noise else 0
    before = [ops.convert_to_tensor(state) + 0 for state in states]  # a copy, on PyTorch too
    yield
    if noise:
        noise.taken = taken
    for state, value in zip(states, before, strict=True):
        state.assign(value)
