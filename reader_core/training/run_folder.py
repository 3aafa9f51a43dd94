"""The folder that one training run owns."""

import contextlib
import dataclasses
import functools
import json
import logging
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from reader_core import stored
from reader_core.errors import InputError, other_readers, require_path
from reader_core.files.writing import remove_drafts, write_text
from reader_core.training import checkpoint
from reader_core.training.board import Board
from reader_core.training.history import History, last_step
from reader_core.training.settings import AnySettings, TrainingSettings

logger = logging.getLogger(__name__)
_warn_once = functools.cache(logger.warning)


class Request(NamedTuple):
    """What a command asked for, by name."""

    recipe: str
    changes: list[str]
    init: str | None = None  # the model that it started from


class Begun(NamedTuple):
    """What `settings.json` says."""

    settings: Any
    data: dict[str, str | None]  # digests
    request: Request | None


class FolderInUseError(InputError):
    """Another process is training there."""


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = require_path(path, "run folder")
        self.model = self.path / "model.keras"
        self.start = self.path / "start.keras"
        self.checkpoint = self.path / "checkpoint.h5"
        self.settings = self.path / "settings.json"
        self.history = self.path / "history.jsonl"
        self.curves = self.path / "curves.png"
        self._board: Board | None = None
        self._request: Request | None = None

    def settings_for(
        self,
        today: AnySettings,
        recipe: str,
        changes: Iterable[str],
        init: str | Path | None = None,
    ) -> AnySettings:
        """`today`'s, or those that the run here began with, whatever its recipe has become since.

        What either command asked for stays as `today` has it, so that `claimed` can refuse it.
        """
        recipe = f"{recipe}, fine-tuning" if init else recipe
        self._request = Request(recipe, sorted(changes), str(init) if init else None)
        if not self._holds_a_run():
            return today
        begun, asked = self._begun(type(today)), set(changes)
        if begun.request and begun.request.recipe != recipe:
            raise self._different([f"the recipe was {begun.request.recipe} and is now {recipe}"])
        asked.update(begun.request.changes if begun.request else ())
        asked.update(["steps"] if "epochs" in asked else [])
        earlier = {
            name: value for name, value in begun.settings.identity().items() if name not in asked
        }
        moved = [
            f"{x}={earlier[x]}" for x in earlier if x != "steps" and earlier[x] != getattr(today, x)
        ]
        if moved:
            logger.info("%s goes on as it began, with %s", self.path, ", ".join(moved))
        return dataclasses.replace(today, **earlier)

    def model_begun_with(self) -> Path | None:
        """A file with the vocabulary and the frozen vectors that the checkpoint belongs to."""
        files = (self.start, self.model) if self._holds_a_run() else ()
        return next(filter(zipfile.is_zipfile, files), None)

    def began_from(self, init: str | Path) -> bool:
        """Whether the run here was given this `init`, or may have been, and it is gone."""
        try:
            request = json.loads(self.settings.read_bytes()).get("request") or {}
        except (OSError, ValueError):
            return False
        return request["init"] == str(init) if "init" in request else not Path(init).exists()

    @contextlib.contextmanager
    def claimed(self, settings: TrainingSettings, data: Mapping[str, str]) -> Iterator[None]:
        """Lock the folder for a run with these settings and digests of its data."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file, and a run needs a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise FolderInUseError(f"{self.path} is in use by another run") from None
        with lock:
            record = {
                "format_version": stored.VERSIONS["run"],
                "reader": settings.reader,
                "request": self._request and self._request._asdict(),
                "settings": dataclasses.asdict(settings),
                "data": data,
            }
            if self._holds_a_run():
                begun = self._begun(type(settings))
                self._refuse_another_run(begun, settings, data)
                record["data"] = dict(data) | begun.data
            remove_drafts(self.path)
            write_text(self.settings, json.dumps(record, indent=2) + "\n")
            self._board = Board(self.path / "tensorboard") if settings.tensorboard else None
            try:
                yield
            finally:
                if self._board:
                    self._board.close()

    def write_history(self, history: History) -> None:
        write_text(self.history, "".join(json.dumps(line) + "\n" for line in history))
        if self._board:
            self._board.show(history)

    def read_history(self) -> History:
        """If its file is cut or gone, the checkpoint's copy."""
        try:
            if history := list(map(json.loads, self.history.read_bytes().splitlines())):
                return history
        except FileNotFoundError:
            pass
        except ValueError:
            if not self.checkpoint.exists():
                raise InputError(f"{self.history} is damaged: mend its last line") from None
            _warn_once(f"{self.history} is damaged, so the checkpoint's copy is read")
        return checkpoint.history_in(self.checkpoint) if self.checkpoint.exists() else []

    def steps_taken(self) -> int:
        return last_step(self.read_history())

    def _holds_a_run(self) -> bool:
        return self.checkpoint.exists() or self.model.exists()

    def _begun(self, kind: type[TrainingSettings]) -> Begun:
        try:
            record = json.loads(self.settings.read_bytes())
            stored.require_known(record["format_version"], "run", self.path)
            record = stored.run(record)
            if record["reader"] != kind.reader:
                raise other_readers(self.path, record["reader"])
            request = record["request"] and Request(**record["request"])
            return Begun(kind(**record["settings"]), record["data"], request)
        except InputError:
            raise
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path} holds a model but no run's settings.json: choose another folder"
            ) from None

    def _refuse_another_run(
        self, begun: Begun, settings: TrainingSettings, data: Mapping[str, str]
    ) -> None:
        before = dataclasses.asdict(begun.settings)
        differences = [
            f"{name} was {before[name]} and is now {value}"
            + (", and a cosine schedule can't be stretched" if name == "steps" else "")
            for name, value in settings.identity().items()
            if before[name] != value
        ]
        differences += [
            f"other {name}" for name in data if begun.data.get(name, "") not in (data[name], None)
        ]
        if differences:
            raise self._different(differences)

    def _different(self, differences: list[str]) -> InputError:
        return InputError(
            f"{self.path} holds a different run ({'; '.join(differences)}): choose another folder"
        )
