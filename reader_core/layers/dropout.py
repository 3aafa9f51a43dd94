"""Dropout with one mask for all time steps (Gal and Ghahramani 2016)."""

import collections
import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import ops

from reader_core.types import Shape, Tensor


class _Masks:
    def __init__(self, draw: Callable[[Shape, float], Tensor]) -> None:
        self.draw = draw
        self.drawn: list[Tensor] = []
        self.again: collections.deque[Tensor] = collections.deque()

    def next(self, shape: Shape, keep_prob: float) -> Tensor:
        self.drawn.append(self.again.popleft() if self.again else self.draw(shape, keep_prob))
        return self.drawn[-1]


_masks: contextvars.ContextVar[_Masks | None] = contextvars.ContextVar("masks", default=None)


@contextlib.contextmanager
def drawing_with(draw: Callable[[Shape, float], Tensor]) -> Iterator[None]:
    """Inside, `draw(shape, keep_prob)` gives the `scales`. Keras's own draws read their seeds on
    the host, which a step that a card has recorded can't."""
    token = _masks.set(_Masks(draw))
    try:
        yield
    finally:
        _masks.reset(token)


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
        if not training or self.keep_prob == 1:
            return sequence
        scales = self.scales((ops.shape(sequence)[0], 1, sequence.shape[-1]))
        return sequence * ops.cast(scales, sequence.dtype)

    def scales(self, shape: Shape) -> Tensor:
        """A new float32 mask: 0 for what is dropped, and 1 / `keep_prob` for the rest."""
        if masks := _masks.get():
            return masks.next(shape, self.keep_prob)
        draws = keras.random.uniform(shape, dtype="float32", seed=self.seed_generator)
        return ops.cast(draws < self.keep_prob, "float32") / self.keep_prob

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
    if masks := _masks.get():
        first = len(masks.drawn)
        yield
        masks.again.extend(masks.drawn[first:])
        return
    states = dropout_states(layer)
    before = [ops.convert_to_tensor(state) + 0 for state in states]  # a copy, on PyTorch too
    yield
    for state, value in zip(states, before, strict=True):
        state.assign(value)
