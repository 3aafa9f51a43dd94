"""Datasets, inference and training steps on PyTorch, on one device."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import torch
from keras import ops

from reader_core.errors import InputError
from reader_core.layers import hardware
from reader_core.layers.dropout import dropout_states
from reader_core.training.backends import replays
from reader_core.training.epochs import Epochs
from reader_core.training.stepping import Parts
from reader_core.types import Inputs, Tensor


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError)


def _tensors(arrays: Any) -> Any:
    return keras.tree.map_structure(ops.convert_to_tensor, arrays)


def inference_function(function: Callable, specs: Mapping[str, keras.InputSpec]) -> Callable:
    def run(inputs: Inputs) -> Any:
        with torch.no_grad():
            return keras.tree.map_structure(ops.convert_to_numpy, function(_tensors(inputs)))

    return run


def dataset(model: Any, epochs: Epochs, with_targets: bool) -> Any:
    class Batches(keras.utils.PyDataset):
        epoch = 0

        def __len__(self) -> int:
            return epochs.count

        def __getitem__(self, index: int) -> Any:
            return epochs.batch_maker(self.epoch)(range(epochs.count)[index])

        def on_epoch_end(self) -> None:
            self.epoch += 1

    return Batches()


def open_devices(distribute: str) -> "Devices":
    return Devices(distribute)


class Devices:
    replicas = 1
    distributed = False
    is_chief = True

    def __init__(self, distribute: str) -> None:
        if distribute not in ("auto", "off"):
            raise InputError(f"distribute={distribute} needs the TensorFlow backend")
        hardware.require_kernels(hardware.gpus()[:1], torch.cuda.get_arch_list())

    def scope(self) -> contextlib.AbstractContextManager:
        return contextlib.nullcontext()

    def gather(self, value: int) -> list[int]:
        return [value]

    def train(
        self, model: Any, optimizer: keras.Optimizer, parts: Parts, steps: range
    ) -> Iterator[Tensor]:
        train = replays.train if replays.suits(model) else _train_eagerly
        return train(model, optimizer, parts, steps)


def _train_eagerly(
    model: Any, optimizer: keras.Optimizer, parts: Parts, steps: range
) -> Iterator[Tensor]:
    weights, states = model.trainable_weights, dropout_states(model)
    for step in steps:
        model.zero_grad()
        total: Tensor = 0.0
        for turn in range(parts.per_replica):
            part = parts.part(step, turn, replica=0)
            for state, seed in zip(states, part.seeds, strict=True):
                state.assign(seed)
            loss = model.summed_loss(*_tensors((part.inputs, part.targets, part.noise)))
            loss = float(part.weight) * loss
            optimizer.scale_loss(loss).backward()
            total += loss.detach()
        with torch.no_grad():
            optimizer.apply([weight.value.grad for weight in weights], weights)
        yield total
