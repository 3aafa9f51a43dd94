"""Datasets, traced functions and distributed training steps on TensorFlow."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import tensorflow as tf

from reader_core import cores
from reader_core.errors import InputError
from reader_core.layers import hardware
from reader_core.layers.dropout import dropout_states
from reader_core.training.epochs import Epochs
from reader_core.training.stepping import Parts
from reader_core.types import Tensor

_traced = functools.partial(tf.function, autograph=False)


def is_out_of_memory(error: Exception) -> bool:
    """When cuDNN finds no room, TensorFlow says only that its call has failed."""
    in_cudnn = isinstance(error, tf.errors.InternalError) and re.search(
        "Rnn(For|Back)ward", str(error)
    )
    return bool(in_cudnn) or isinstance(error, tf.errors.ResourceExhaustedError)


def signature_of(specs: Mapping[str, keras.InputSpec]) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs.items()}


def inference_function(function: Callable, specs: Mapping[str, keras.InputSpec]) -> Callable:
    traced = _traced(function, input_signature=[signature_of(specs)])
    return lambda inputs: keras.tree.map_structure(lambda out: out.numpy(), traced(inputs))


def dataset(model: Any, epochs: Epochs, with_targets: bool) -> Any:
    numbers = itertools.count()

    def one_epoch() -> Iterator:
        yield from map(epochs.batch_maker(next(numbers)), range(epochs.count))

    inputs = signature_of(model.batch_specs)
    signature = (inputs, tf.TensorSpec(model.target_shape, "int32")) if with_targets else inputs
    batches = tf.data.Dataset.from_generator(one_epoch, output_signature=signature)
    return _prefetched(batches.apply(tf.data.experimental.assert_cardinality(epochs.count)), 2)


def _prefetched(batches: tf.data.Dataset, count: int) -> tf.data.Dataset:
    options = tf.data.Options()
    options.autotune.enabled = False  # closing an iterator can wait out its thread's long sleep
    return batches.prefetch(count).with_options(options)


def open_devices(distribute: str) -> "Devices":
    return Devices(distribute)


class Devices:
    def __init__(self, distribute: str) -> None:
        if distribute == "auto":
            several = "mirrored" if len(hardware.gpus()) > 1 else "off"
            distribute = "multi-worker" if os.environ.get("TF_CONFIG") else several
        self.strategy = tf.distribute.get_strategy()
        self.distributed, self.is_chief = distribute != "off", True
        if distribute == "mirrored":
            devices = tf.config.list_logical_devices("GPU" if hardware.gpus() else "CPU")
            self.strategy = tf.distribute.MirroredStrategy([device.name for device in devices])
        elif distribute == "multi-worker":
            try:
                self.strategy = tf.distribute.MultiWorkerMirroredStrategy()
            except (ValueError, KeyError) as error:
                raise InputError(f"TF_CONFIG does not describe a cluster: {error}") from error
            self.is_chief = self.strategy.extended.should_checkpoint
        self.replicas = self.strategy.num_replicas_in_sync

    def scope(self) -> contextlib.AbstractContextManager:
        return self.strategy.scope()

    def gather(self, value: int) -> list[int]:
        if self.replicas == 1:
            return [value]
        per_worker = self.strategy.experimental_distribute_values_from_function(
            lambda _: tf.constant([int(value)], tf.int64)
        )
        return self.strategy.gather(per_worker, axis=0).numpy().tolist()

    def train(
        self, model: Any, optimizer: keras.Optimizer, parts: Parts, steps: range
    ) -> Iterator[Tensor]:
        batches = iter(
            self.strategy.distribute_datasets_from_function(
                lambda context: _own_parts(model, parts, steps, context)
            )
        )
        turns = parts.per_replica // parts.at_once
        with self.scope():
            sums = [
                tf.Variable(
                    tf.zeros(weight.shape),
                    trainable=False,
                    synchronization=tf.VariableSynchronization.ON_READ,
                    aggregation=tf.VariableAggregation.SUM,
                )
                for weight in (model.trainable_weights if turns > 1 else [])
            ]
        of_part = functools.partial(_gradients, model, optimizer)
        if parts.at_once > 1:
            of_part = _traced(of_part)  # once for them all

        def of_parts(replica_parts: tuple) -> tuple[Tensor, list[Tensor]]:
            """They wait for nothing of each other's, so TensorFlow runs them side by side."""
            with cores.shared_by(len(replica_parts)):
                losses, gradients = zip(*(of_part(*part) for part in replica_parts), strict=True)
            return tf.add_n(losses), list(map(tf.add_n, zip(*gradients, strict=True)))

        def accumulate(*replica_parts: tuple) -> Tensor:
            loss, gradients = of_parts(replica_parts)
            for total, gradient in zip(sums, gradients, strict=True):
                total.assign_add(gradient)
            return loss

        def update(*replica_parts: tuple) -> Tensor:
            loss, gradients = of_parts(replica_parts)
            for index, total in enumerate(sums):
                gradients[index] += total
                total.assign(tf.zeros_like(total))
            if self.replicas > 1:
                # Keras clips each replica's gradients and then sums them. Given the mean, and a
                # limit that is divided likewise, it clips the whole batch's gradient.
                gradients = tf.distribute.get_replica_context().all_reduce("MEAN", gradients)
            optimizer.apply(gradients, model.trainable_weights)
            return loss

        def on_replicas(function: Callable) -> Callable:
            def run(batches: Iterator) -> Tensor:
                losses = self.strategy.run(function, [next(batches) for _ in range(parts.at_once)])
                return self.strategy.reduce("SUM", losses, axis=None)

            return _traced(run)

        calls = [on_replicas(accumulate)] * (turns - 1) + [on_replicas(update)]
        for _ in steps:
            yield tf.add_n([call(batches) for call in calls])


def _own_parts(
    model: Any, parts: Parts, steps: range, context: tf.distribute.InputContext
) -> tf.data.Dataset:
    """This worker's parts of each batch, in the order that its replicas take them."""
    local = context.num_replicas_in_sync // context.num_input_pipelines
    own_replicas = range(context.input_pipeline_id * local, (context.input_pipeline_id + 1) * local)

    def generate() -> Iterator[tuple]:
        for step in steps:
            for turn, replica in itertools.product(range(parts.per_replica), own_replicas):
                yield tuple(parts.part(step, turn, replica))

    # The first part shows any inputs that training has beyond those that the model declares.
    first = next(others := generate())
    shapeless = {name: tf.TensorSpec([None] * x.ndim, x.dtype) for name, x in first[0].items()}
    signature = (
        shapeless | signature_of(model.batch_specs),
        tf.TensorSpec(model.target_shape, "int32"),
        tf.TensorSpec([], "float32"),
        tf.TensorSpec([None, parts.noise_width], "int16"),
        tf.TensorSpec([None, 2], "int32"),
    )
    every = functools.partial(itertools.chain, [first], others)
    return _prefetched(
        tf.data.Dataset.from_generator(every, output_signature=signature), 2 * local * parts.at_once
    )


def _gradients(
    model: Any,
    optimizer: keras.Optimizer,
    inputs: Tensor,
    targets: Tensor,
    weight: Tensor,
    noise: Tensor,
    seeds: Tensor,
) -> tuple[Tensor, list[Tensor]]:
    for index, state in enumerate(dropout_states(model)):
        state.assign(tf.cast(seeds[index], state.dtype))
    with tf.GradientTape() as tape:
        loss = weight * model.summed_loss(inputs, targets, noise)
        scaled = optimizer.scale_loss(loss)
    gradients = tape.gradient(scaled, model.trainable_weights)
    return loss, [tf.convert_to_tensor(gradient) for gradient in gradients]
