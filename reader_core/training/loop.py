"""Training any reader in a run folder: stepping, evaluating, keeping the best, resuming.

Keras's `fit` works on these models too. A run uses this loop because `fit` can't start in the
middle of an epoch, or share a batch between replicas when one input is not batch-major.
"""

import contextlib
import logging
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np

from reader_core.cores import usable_cores
from reader_core.errors import DivergedError, InputError
from reader_core.files.writing import write_text
from reader_core.layers import hardware
from reader_core.layers.dropout import dropout_states
from reader_core.progress import progress_bar
from reader_core.text.plan import BatchPlan, Draws
from reader_core.training import backends, checkpoint, halving
from reader_core.training.backends import Replicas
from reader_core.training.checkpoint import History
from reader_core.training.curves import draw_curves
from reader_core.training.meters import Meter, Pace
from reader_core.training.model import ReaderModel
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import TrainingSettings
from reader_core.training.stepping import (
    MakeBatch,
    Parts,
    make_optimizer,
    rate_schedule,
    weight_averages,
)
from reader_core.types import Tensor

logger = logging.getLogger(__name__)

LOG_EVERY = 50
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


@dataclass(frozen=True)
class Run:
    """A finished run. `model` has the last step's weights; the folder keeps the best."""

    model: Any
    history: History
    best: dict[str, Any]  # the history's line for the model that is kept


def open_devices(settings: TrainingSettings) -> Replicas:
    """Set up the hardware. Call it before making or loading a model."""
    hardware.limit_gpu_memory(settings.gpu_memory_gb)
    return backends.current().open_devices(settings.distribute)


def describe_machine(settings: TrainingSettings) -> str:
    """The device, backend and precision that these settings train with here."""
    precision = hardware.choose_precision(settings.precision, hardware.gpus())
    return f"{hardware.describe()}, {keras.backend.backend()}, {precision}"


def machines_of(history: History) -> list[str]:
    """In order. A line names its machine only where the run began or moved."""
    return [line["hardware"] for line in history if "hardware" in line]


def train(task: Task, settings: TrainingSettings, folder: RunFolder, devices: Replicas) -> Run:
    """Train up to `settings.steps`, from the folder's checkpoint if it has one."""
    claim = folder.claimed(settings, task.data) if devices.is_chief else contextlib.nullcontext()
    with claim:
        trainer = Trainer(task, settings, devices)
        history = trainer.resume(folder)
        for name, text in task.notes.items() if devices.is_chief else ():
            write_text(folder.path / name, text)
            logger.info("%s lists them all", folder.path / name)
        try:
            _run_steps(trainer, history, folder)
        except backends.current().OutOfMemoryError as error:
            raise InputError(
                f"out of memory: add --set accumulate={2 * settings.accumulate}, which takes "
                "each batch in smaller parts and learns the same"
            ) from error
        best = _best(history, task.metric)
        if "start" in history[0] and best["dev"][task.metric] < history[0]["start"][task.metric]:
            logger.warning(
                "Fine-tuning made the model worse: dev %s was %.2f at the start, and %.2f at best. "
                "%s is the start; try a lower learning_rate or more data",
                *(task.metric, history[0]["start"][task.metric], best["dev"][task.metric]),
                folder.start,
            )
        return Run(trainer.reader(), history, best)


class Trainer:
    """A model and its optimiser on the devices, in the precision that suits them."""

    def __init__(self, task: Task, settings: TrainingSettings, devices: Replicas) -> None:
        self.task, self.settings, self.devices = task, settings, devices
        self.precision = hardware.choose_precision(settings.precision, hardware.gpus())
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
            logger.info("Going on from step %d of %s", history[-1]["step"], folder.path)
        if len(set(self.devices.gather(history[-1]["step"] if history else 0))) > 1:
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
        rate = schedule(step - 1) if callable(schedule) else self.optimizer.learning_rate
        return float(f"{float(rate):.6g}")  # without the digits that float32 adds

    def reader(self) -> ReaderModel:
        """The present weights, or their averages, in a float32 model on one device, to score and
        to save."""
        step = int(self.optimizer.iterations.numpy())
        if self._reader is not self.model and step != self._copied_at:
            self._copied_at = step  # once a step, since evaluating may calibrate the copy
            self._reader.learn_from(self.model)
            averages = weight_averages(self.optimizer)
            for weight, average in zip(self._reader.trainable_weights, averages, strict=False):
                weight.assign(average.numpy())
        return self._reader

    def has_finite_weights(self) -> bool:
        return all(np.isfinite(weight.numpy()).all() for weight in self.model.trainable_weights)


def _run_steps(trainer: Trainer, history: History, folder: RunFolder) -> None:
    settings = trainer.settings
    steps = range(history[-1]["step"] if history else 0, settings.steps)
    if trainer.devices.is_chief:
        folder.write_history(history)
        _mend_model(trainer, history, folder)
    if not steps or _out_of_patience(history, trainer):
        if trainer.devices.is_chief and "dev" not in history[-1]:  # a longer run, cut short
            _record(trainer, history, folder, evaluate=True, save=True)
        return
    first = _keep_start(trainer, folder) if trainer.devices.is_chief and not history else {}
    hardware.warn_of_unused_card()
    replicas = f", {trainer.devices.replicas} replicas" if trainer.devices.replicas > 1 else ""
    logger.info("Training on %s in %s%s", hardware.describe(), trainer.precision, replicas)
    trainer.set_rate(history)
    meter, machine = Meter(), describe_machine(settings)
    checkpoints, logs = Pace(settings.checkpoint_seconds), Pace(settings.checkpoint_seconds)
    with progress_bar("Step", steps) as advance:
        for done, loss in enumerate(trainer.losses(steps), start=steps.start + 1):
            meter.add(loss, len(trainer.plan.batch(done - 1)), compiled=done == steps.start + 1)
            evaluate = trainer.evaluates_at(done)
            due = evaluate or done % settings.checkpoint_every == 0
            if not due and done % LOG_EVERY:
                advance("")
                continue
            line: dict[str, Any] = {"step": done, **meter.reading()}
            line["learning_rate"] = trainer.rate_of(done)
            save = due and checkpoints.allows(anyway=evaluate)
            if not math.isfinite(line["loss"]) or (save and not trainer.has_finite_weights()):
                raise DivergedError(
                    f"training diverged at step {done - meter.steps_since_diverging()}, and "
                    f"{folder.path} keeps its last good state: try a lower learning_rate in a new "
                    "folder"
                )
            if machines_of(history)[-1:] != [machine]:
                line["hardware"] = machine
            line |= {} if history else first
            history.append(line)
            if trainer.devices.is_chief and logs.allows(anyway=save):
                _record(trainer, history, folder, evaluate, save)
            advance(f"loss {line['loss']:.3f}, {line['examples_per_second']:.0f} examples/s")
            trainer.task.on_line(line)
            if evaluate and any(trainer.devices.gather(_out_of_patience(history, trainer))):
                logger.info("Stopping early: the dev score no longer rises")
                return
            if evaluate:
                trainer.set_rate(history)
            meter = Meter()


def _keep_start(trainer: Trainer, folder: RunFolder) -> dict[str, Any]:
    """Returns what the history's first line says of it."""
    trainer.reader().save_whole(folder.start)
    return {"start": _evaluate(trainer, "the start")} if trainer.task.fine_tunes else {}


def _evaluate(trainer: Trainer, when: str) -> dict[str, float]:
    scores = trainer.task.evaluate(trainer.reader())
    shown = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
    logger.info("Dev at %s: %s", when, shown)
    return scores


def _mend_model(trainer: Trainer, history: History, folder: RunFolder) -> None:
    """If the best model is gone or cut, the checkpoint's weights take its place."""
    if not any("dev" in line for line in history) or zipfile.is_zipfile(folder.model):
        return
    best, last = _best(history, trainer.task.metric), history[-1]
    if best is not last:
        logger.warning(
            "%s, from step %d, is lost. The checkpoint has only step %d, which takes its place",
            *(folder.model, best["step"], last["step"]),
        )
        for line in history[:-1]:
            line["model_lost"] = True
    logger.info("Making %s again from the checkpoint", folder.model)
    _record(trainer, history, folder, evaluate=True, save=True)


def _out_of_patience(history: History, trainer: Trainer) -> bool:
    scores = [line["dev"][trainer.task.metric] for line in history if "dev" in line]
    return bool(scores) and 0 < trainer.settings.patience < len(scores) - scores.index(max(scores))


def _record(
    trainer: Trainer, history: History, folder: RunFolder, evaluate: bool, save: bool
) -> None:
    """The checkpoint is written last, so a run that dies before it does all of this again."""
    line = history[-1]
    if evaluate:
        line["dev"] = _evaluate(trainer, f"step {line['step']}")
        if _best(history, trainer.task.metric) is line:
            trainer.reader().save_whole(folder.model)
        draw_curves(history, folder.curves)
    folder.write_history(history)
    if save:
        checkpoint.save(folder.checkpoint, trainer.model, trainer.optimizer, history)


def _best(history: History, metric: str) -> dict[str, Any]:
    """Of equal scores the latest wins, since a small dev set often ties."""
    evaluated = [line for line in reversed(history) if "dev" in line and "model_lost" not in line]
    return max(evaluated, key=lambda line: line["dev"][metric], default=history[-1])
