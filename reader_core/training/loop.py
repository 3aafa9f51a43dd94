"""Training any reader in a run folder. A `Trainer` takes the steps, and a `Keeper` saves them.

Keras's `fit` works on these models too. A run uses this loop because `fit` can't start in the
middle of an epoch, or share a batch between replicas when one input is not batch-major.
"""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reader_core.errors import InputError
from reader_core.layers import hardware
from reader_core.progress import progress_bar
from reader_core.training import backends
from reader_core.training.backends import Replicas
from reader_core.training.history import History, Line, best_line, last_step
from reader_core.training.keeper import Keeper
from reader_core.training.meters import Meter
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import TrainingSettings
from reader_core.training.trainer import Task, Trainer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A finished run. `model` has the last step's weights, and the folder keeps the best. If the
    checkpoint was deleted, `model` is that best one too."""

    model: Any
    history: History
    best: Line  # the history's line for the model that is kept


def train(task: Task, settings: TrainingSettings, folder: RunFolder, devices: Replicas) -> Run:
    """Train on `task` up to `settings.steps`, from the `folder`'s checkpoint if it has one."""
    claim = folder.claimed(settings, task.data) if devices.is_chief else contextlib.nullcontext()
    with claim, advising_on_memory(settings):
        trainer = Trainer(task, settings, devices)
        if folder.model.exists() and not folder.checkpoint.exists():
            return _left_as_it_is(trainer, folder)

        history = trainer.resume(folder)
        keeper = Keeper(trainer, folder, history)
        keeper.prepare()
        if not trainer.has_finished(history):
            _take_steps(trainer, keeper)

        _warn_if_the_start_was_better(history, task.metric, folder)
        return Run(trainer.reader(), history, best_line(history, task.metric))


def _take_steps(trainer: Trainer, keeper: Keeper) -> None:
    _name_the_devices(trainer)
    trainer.set_rate(keeper.history)
    steps = range(last_step(keeper.history), trainer.settings.steps)
    meter = Meter()
    with progress_bar("Step", steps) as advance:
        for step, loss in enumerate(trainer.losses(steps), start=steps.start + 1):
            meter.add(loss, len(trainer.plan.batch(step - 1)), compiled=step == steps.start + 1)
            if not keeper.wants_line(step):
                advance("")
                continue

            line = keeper.add_line(step, meter)
            advance(f"loss {line['loss']:.3f}, {line['examples_per_second']:.0f} examples/s")
            trainer.task.on_line(line)
            if trainer.evaluates_at(step):
                if trainer.stops_early(keeper.history):
                    logger.info("Stopping early: the dev score no longer rises")
                    return
                trainer.set_rate(keeper.history)
            meter = Meter()


@contextlib.contextmanager
def advising_on_memory(settings: TrainingSettings) -> Iterator[None]:
    """Turns running out of memory into one line that says what to do."""
    try:
        yield
    except Exception as error:
        if not backends.current().is_out_of_memory(error):
            raise
        raise InputError(
            f"out of memory: add --set accumulate={2 * settings.accumulate}, which takes "
            "each batch in smaller parts and learns the same"
        ) from error


def _left_as_it_is(trainer: Trainer, folder: RunFolder) -> Run:
    """A run whose checkpoint is gone. Training it from the start would overwrite its model."""
    history = folder.read_history()
    if not trainer.has_finished(history):
        raise InputError(
            f"{folder.path} has a model but no checkpoint, so its run can't go on: choose another "
            f"folder, where --init {folder.path} starts from that model"
        )
    logger.info("%s has finished, and is left as it is", folder.path)
    best_model = trainer.reader().load(folder.model)
    return Run(best_model, history, best_line(history, trainer.task.metric))


def _name_the_devices(trainer: Trainer) -> None:
    hardware.warn_of_unused_card()
    replicas = f", {trainer.devices.replicas} replicas" if trainer.devices.replicas > 1 else ""
    logger.info("Training on %s in %s%s", trainer.machine.device, trainer.precision, replicas)


def _warn_if_the_start_was_better(history: History, metric: str, folder: RunFolder) -> None:
    if "start" not in history[0]:
        return
    start, best = history[0]["start"][metric], best_line(history, metric)["dev"][metric]
    if best < start:
        logger.warning(
            "Fine-tuning made the model worse: dev %s was %.2f at the start, and %.2f at best. "
            "%s is the start; try a lower learning_rate or more data",
            *(metric, start, best, folder.start),
        )
