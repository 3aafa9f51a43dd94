"""A model and its optimiser on the devices, which takes a task's steps."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np

from reader_core.cores import usable_cores
from reader_core.errors import InputError
from reader_core.layers import hardware
from reader_core.layers.dropout import dropout_states
from reader_core.text.plan import BatchPlan, Draws
from reader_core.training import backends, checkpoint, halving
from reader_core.training.backends import Replicas
from reader_core.training.history import History, is_out_of_patience, last_step
from reader_core.training.model import ReaderModel
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import TrainingSettings
from reader_core.training.stepping import (
    MakeBatch,
    Parts,
    make_optimizer,
    rate_schedule,
    take_averages,
)
from reader_core.types import Tensor

logger = logging.getLogger(__name__)

_FEWEST_IN_A_PART = 8  # examples; with fewer, a GRU's steps leave a core's vectors idle


@dataclass(frozen=True)
class Task:
    """What a reader brings to a run."""

    make_model: Callable[[], ReaderModel]
    lengths: np.ndarray  # of the training examples
    make_batch: MakeBatch
    evaluate: Callable[[Any], dict[str, float]]  # a model's dev scores, and its "loss"
    metric: str  # the dev score that picks the best model
    data: Mapping[str, str]  # digests of everything but the settings that shapes the run
    on_line: Callable[[dict[str, Any]], None] = lambda line: None  # of the history
    notes: Mapping[str, str] = field(default_factory=dict)  # files for the run folder, by name
    fine_tunes: bool = False  # and so its start is scored too
    is_hopeless: Callable[[History], bool] = lambda history: False  # and so it stops


def open_devices(settings: TrainingSettings) -> Replicas:
    """Set up the hardware. Call it before making or loading a model."""
    hardware.limit_gpu_memory(settings.gpu_memory_gb)
    return backends.current().open_devices(settings.distribute)


class Trainer:
    """Makes the `task`'s model from the seed, in the precision that suits the `devices`."""

    def __init__(self, task: Task, settings: TrainingSettings, devices: Replicas) -> None:
        self.task, self.settings, self.devices = task, settings, devices
        self.precision = hardware.choose_precision(settings.precision)
        self.machine = hardware.machine(self.precision)
        keras.utils.set_random_seed(settings.seed)
        with hardware.computing_in("float32"):
            self._reader = self.model = task.make_model()
        with devices.scope(), hardware.computing_in(self.precision):
            if self.precision != "float32" or devices.distributed or settings.average_weights:
                self.model = self._reader.copy()
            self.optimizer = make_optimizer(settings, self.precision, devices.replicas)
            self.optimizer.build(self.model.trainable_weights)
        self._copied_at = 0  # the step whose weights the reader has
        self.plan = BatchPlan(
            task.lengths, settings.batch_size, settings.pool_batches, settings.seed
        )
        shortest = task.make_batch(task.lengths.argsort()[:1], Draws(0, 0, [0]))
        self._noise_width = self._reader.noise_width(shortest)

    def resume(self, folder: RunFolder) -> History:
        history: History = []
        if folder.checkpoint.exists():
            history = checkpoint.restore(folder.checkpoint, self.model, self.optimizer)
            logger.info("Going on from step %d of %s", last_step(history), folder.path)
        if len(set(self.devices.gather(last_step(history)))) > 1:
            raise InputError(f"the workers see different checkpoints: share {folder.path}")
        return history

    def losses(self, steps: range) -> Iterator[Tensor]:
        """Start the steps, and yield each one's loss. Reading a loss waits for its step."""
        at_once = self._parts_at_once()
        parts = Parts(
            self.plan,
            self.task.make_batch,
            self.devices.replicas,
            self.settings.accumulate * at_once,
            at_once,
            self._noise_width,
            len(dropout_states(self.model)),
        )
        return self.devices.train(self.model, self.optimizer, parts, steps)

    def _parts_at_once(self) -> int:
        """On a CPU, a part for each core or group of cores, while the parts are large enough."""
        if self.devices.distributed or not hardware.runs_compiled_loops():
            return 1
        most = self.settings.batch_size // self.settings.accumulate // _FEWEST_IN_A_PART
        return max(count for count in range(1, max(most, 1) + 1) if usable_cores() % count == 0)

    def evaluates_at(self, step: int) -> bool:
        settings = self.settings
        checks_rate = settings.schedule == "halving" and step % halving.CHECK_EVERY == 0
        return checks_rate or step % settings.evaluate_every == 0 or step == settings.steps

    def has_finished(self, history: History) -> bool:
        return last_step(history) >= self.settings.steps or self._gives_up(history)

    def stops_early(self, history: History) -> bool:
        """All workers must ask together, since only the chief's history has the dev scores."""
        return any(self.devices.gather(self._gives_up(history)))

    def _gives_up(self, history: History) -> bool:
        impatient = is_out_of_patience(history, self.task.metric, self.settings.patience)
        return impatient or self.task.is_hopeless(history)

    def set_rate(self, history: History) -> None:
        """Follow the halving schedule. Only the chief worker's history has the latest losses."""
        if self.settings.schedule != "halving":
            return
        rate = self.settings.learning_rate / 2 ** max(
            self.devices.gather(halving.halvings(history))
        )
        if not math.isclose(rate, float(self.optimizer.learning_rate.numpy()), rel_tol=1e-6):
            logger.info("The dev loss has stalled, so the learning rate is now %g", rate)
            self.optimizer.learning_rate = rate

    def rate_of(self, step: int) -> float:
        """The learning rate that the latest step, which counts from 1, was taken at."""
        schedule = rate_schedule(self.settings)
        rate = schedule(step - 1) if callable(schedule) else self.optimizer.learning_rate.numpy()
        return float(f"{float(rate):.6g}")  # without the digits that float32 adds

    def reader(self) -> ReaderModel:
        """The present weights, or their averages, in a float32 model on one device, to score and
        to save."""
        step = self.steps_taken()
        if self._reader is not self.model and step != self._copied_at:
            self._copied_at = step  # once a step, since evaluating may calibrate the copy
            self._reader.learn_from(self.model)
            take_averages(self._reader, self.optimizer)
        return self._reader

    def steps_taken(self) -> int:
        """Without those that float16 has skipped for overflow."""
        return int(self.optimizer.iterations.numpy())

    def has_finite_weights(self) -> bool:
        return all(np.isfinite(weight.numpy()).all() for weight in self.model.trainable_weights)
