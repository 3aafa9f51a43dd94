"""Training steps on a card, recorded as a CUDA graph for each padded shape and then replayed.

CARC is small, so a step's time would go to launching its kernels one by one. Here the host only
copies the batch and its dropout's noise in, and starts two graphs.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import torch

from reader_core.layers.bigru import BiGRU
from reader_core.training.backends.flat_update import FlatUpdate
from reader_core.training.stepping import Part, Parts
from reader_core.types import Tensor

Work = Callable[[], None]


def suits(model: Any) -> bool:
    grus = [layer for layer in model.modules() if isinstance(layer, BiGRU)]
    return model.replayable and all(gru.is_fused for gru in grus)


def train(model: Any, optimizer: keras.Optimizer, parts: Parts, steps: range) -> Iterator[Tensor]:
    learner = _Learner(model, FlatUpdate(optimizer, model.trainable_weights))
    for step in steps:
        for turn in range(parts.per_replica):
            learner.add_gradient(parts.part(step, turn, replica=0))
        yield learner.finish_step()


class Recorder:
    """Its graphs share their memory, so work must leave its results in tensors made beforehand."""

    def __init__(self) -> None:
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def rehearse(self, work: Work) -> None:
        """Libraries set themselves up on their first call, which can't be recorded."""
        with self._on_own_stream():
            work()
        torch.cuda.empty_cache()

    def record(self, work: Work) -> Work:
        graph = torch.cuda.CUDAGraph()
        # Not `torch.cuda.graph`, which waits for the card and empties its caches every time.
        with self._on_own_stream():
            graph.capture_begin(self.pool, capture_error_mode="thread_local")
            try:
                work()
            finally:
                graph.capture_end()
        return graph.replay

    @contextlib.contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            yield
        torch.cuda.current_stream().wait_stream(self.stream)

    @staticmethod
    def send(array: np.ndarray, to: Tensor) -> None:
        to.copy_(torch.as_tensor(array).pin_memory(), non_blocking=True)


class _Learner:
    def __init__(self, model: Any, update: FlatUpdate) -> None:
        self.model, self.update = model, update
        self.loss = update.weights.new_zeros(())
        self.recorder = Recorder()
        self.by_shape: dict[tuple, tuple[dict[str, Tensor], Work]] = {}
        self.replay_update: Work | None = None

    def add_gradient(self, part: Part) -> None:
        arrays = self.model.padded(part.inputs)
        arrays |= {"targets": part.targets, "weight": part.weight, "noise": part.noise}
        shapes = tuple(array.shape for array in arrays.values())
        if shapes not in self.by_shape:
            self.by_shape[shapes] = self._record(arrays)
        batch, replay = self.by_shape[shapes]
        for name, array in arrays.items():
            self.recorder.send(array, batch[name])
        replay()

    def finish_step(self) -> Tensor:
        """Updates the weights, and returns the loss of the parts that were added."""
        self.replay_update = self.replay_update or self.recorder.record(self.update)
        self.replay_update()
        loss = self.loss.clone()
        self.loss.zero_()
        return loss

    def _record(self, arrays: dict[str, np.ndarray]) -> tuple[dict[str, Tensor], Work]:
        batch = {
            name: torch.tensor(array, device=self.loss.device) for name, array in arrays.items()
        }
        weights = [weight.value for weight in self.model.trainable_weights]

        def work() -> None:
            inputs = dict(batch)
            targets, weight, noise = map(inputs.pop, ("targets", "weight", "noise"))
            loss = weight * self.model.summed_loss(inputs, targets, noise)
            gradients = torch.autograd.grad(loss * self.update.scale, weights)
            self.update.gradient += torch.cat([gradient.ravel() for gradient in gradients])
            self.loss += loss.detach()

        if not self.by_shape:
            self.recorder.rehearse(work)
            self.update.gradient.zero_()
            self.loss.zero_()
        return batch, self.recorder.record(work)
