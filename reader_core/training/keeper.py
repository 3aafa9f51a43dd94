"""Keeping a run's folder up with its training: the history, the best model and the checkpoint."""

import logging
import math
import zipfile

from reader_core.errors import DivergedError
from reader_core.files.writing import write_text
from reader_core.training import checkpoint
from reader_core.training.curves import draw_curves
from reader_core.training.history import History, Line, best_line, last_step, machines_of
from reader_core.training.meters import Meter, OverflowWatch, Pace
from reader_core.training.run_folder import RunFolder
from reader_core.training.trainer import Trainer

logger = logging.getLogger(__name__)

LINE_EVERY = 50  # steps, at most, between the history's lines


class Keeper:
    """Every worker has the history, and only the chief evaluates and writes."""

    def __init__(self, trainer: Trainer, folder: RunFolder, history: History) -> None:
        self.trainer, self.folder, self.history = trainer, folder, history
        self._writes = trainer.devices.is_chief
        self._has_checkpoint = bool(history)
        self._has_named_machine = machines_of(history)[-1:] == [trainer.machine]
        self._start: Line = {}  # what the first line says of the model before any step
        self._checkpoints = Pace(trainer.settings.checkpoint_seconds)
        self._logs = Pace(trainer.settings.checkpoint_seconds)
        self._overflows = OverflowWatch(trainer.optimizer, last_step(history))

    def prepare(self) -> None:
        """Keep a new run's start, or do what a run that was cut short has left undone."""
        if not self._writes:
            return
        trainer, history = self.trainer, self.history
        for name, text in trainer.task.notes.items():
            write_text(self.folder.path / name, text)
            logger.info("%s lists them all", self.folder.path / name)
        self.folder.write_history(history)
        if not history:
            trainer.reader().save_whole(self.folder.start)
            self._start = (
                {"start": self._dev_scores("the start")} if trainer.task.fine_tunes else {}
            )
            return
        self._mend_model()
        is_due = trainer.evaluates_at(last_step(history)) or trainer.has_finished(history)
        if is_due and "dev" not in history[-1]:
            self._evaluate_and_save()

    def wants_line(self, step: int) -> bool:
        is_round = step % LINE_EVERY == 0 or step % self.trainer.settings.checkpoint_every == 0
        return is_round or self.trainer.evaluates_at(step)

    def add_line(self, step: int, meter: Meter) -> Line:
        """Add what `meter` has measured to the history, and evaluate and save if that is due."""
        trainer = self.trainer
        line: Line = {"step": step, **meter.reading(), "learning_rate": trainer.rate_of(step)}
        evaluates = trainer.evaluates_at(step)
        may_save = evaluates or step % trainer.settings.checkpoint_every == 0
        saves = may_save and self._checkpoints.allows(anyway=evaluates)

        if not math.isfinite(line["loss"]) or (saves and not trainer.has_finite_weights()):
            raise DivergedError(
                f"training diverged at step {step - meter.steps_since_diverging()}, and "
                f"{self.folder.path} keeps its last good state: try a lower learning_rate in a new "
                "folder"
            )
        self._overflows.require_steps(step)

        if not self._has_named_machine:
            self._has_named_machine = True
            line |= {"hardware": str(trainer.machine), "machine": trainer.machine._asdict()}
        if not self.history:
            line |= self._start
        self.history.append(line)

        if not (self._writes and self._logs.allows(anyway=saves)):
            return line
        if evaluates:
            self._evaluate_and_save()
        elif saves:
            self._save()
        else:
            self.folder.write_history(self.history)
        return line

    def _evaluate_and_save(self) -> None:
        """The checkpoint is written last, so a run that dies before it does all of this again."""
        if not self._has_checkpoint:  # a model with none could not be trained on
            self._save()
        line = self.history[-1]
        line["dev"] = self._dev_scores(f"step {line['step']}")
        if best_line(self.history, self.trainer.task.metric) is line:
            self.trainer.reader().save_whole(self.folder.model)
        draw_curves(self.history, self.folder.curves)
        self._save()

    def _save(self) -> None:
        trainer = self.trainer
        self.folder.write_history(self.history)
        checkpoint.save(self.folder.checkpoint, trainer.model, trainer.optimizer, self.history)
        self._has_checkpoint = True

    def _dev_scores(self, when: str) -> dict[str, float]:
        scores = self.trainer.task.evaluate(self.trainer.reader())
        shown = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
        logger.info("Dev at %s: %s", when, shown)
        return scores

    def _mend_model(self) -> None:
        """If the best model is gone or cut, the checkpoint's weights take its place."""
        history, model = self.history, self.folder.model
        if not any("dev" in line for line in history) or zipfile.is_zipfile(model):
            return
        best, last = best_line(history, self.trainer.task.metric), history[-1]
        if best is not last:
            logger.warning(
                "%s, from step %d, is lost. The checkpoint has only step %d, which takes its place",
                *(model, best["step"], last["step"]),
            )
            for line in history[:-1]:
                line["model_lost"] = True
        logger.info("Making %s again from the checkpoint", model)
        self._evaluate_and_save()
