"""The folder that one training run owns."""

import contextlib
import dataclasses
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from reader_core.errors import InputError, other_readers, require_path
from reader_core.files import remove_drafts, write_text
from reader_core.training.board import Board
from reader_core.training.settings import AnySettings, TrainingSettings, reader_of

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class FolderInUseError(InputError):
    """Another process is training there."""


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = require_path(path, "run folder")
        self.model = self.path / "model.keras"
        self.checkpoint = self.path / "checkpoint.h5"
        self.settings = self.path / "settings.json"
        self.history = self.path / "history.jsonl"
        self.curves = self.path / "curves.png"
        self._board: Board | None = None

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
            if self._holds_a_run():
                self._refuse_another_run(settings, data)
            remove_drafts(self.path)
            record = {
                "format_version": FORMAT_VERSION,
                "settings": dataclasses.asdict(settings),
                "data": data,
            }
            write_text(self.settings, json.dumps(record, indent=2) + "\n")
            self._board = Board(self.path / "tensorboard") if settings.tensorboard else None
            try:
                yield
            finally:
                if self._board:
                    self._board.close()

    def as_begun(self, settings: AnySettings, corrected: Iterable[str]) -> AnySettings:
        """`settings`, less the recipe's corrections that the run here began without."""
        if not self._holds_a_run():
            return settings
        before, defaults = self.stored(type(settings))[0], type(settings)()
        kept = {
            name: getattr(before, name)
            for name in sorted(corrected)
            if getattr(defaults, name) == getattr(before, name) != getattr(settings, name)
        }
        for name, value in kept.items():
            logger.info("%s began with %s=%s, and goes on with it", self.path, name, value)
        return settings.changed(kept)

    def write_history(self, history: list[dict[str, Any]]) -> None:
        write_text(self.history, "".join(json.dumps(line) + "\n" for line in history))
        if self._board:
            self._board.show(history)

    def read_history(self) -> list[dict[str, Any]]:
        lines = self.history.read_bytes().splitlines() if self.history.exists() else []
        return [json.loads(line) for line in lines]

    def steps_taken(self) -> int:
        return max((line["step"] for line in self.read_history()), default=0)

    def _holds_a_run(self) -> bool:
        return self.checkpoint.exists() or self.model.exists()

    def stored(self, kind: type[AnySettings]) -> tuple[AnySettings, dict[str, str]]:
        """The run's settings, and the digests of its data."""
        try:
            record = json.loads(self.settings.read_bytes())
            version, stored, stored_data = (
                record[key] for key in ("format_version", "settings", "data")
            )
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path} holds a model but no run's settings.json: choose another folder"
            ) from None
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path} is from a newer release: upgrade carc-tf")
        if reader_of(stored) != kind.reader:
            raise other_readers(self.path, reader_of(stored))
        return kind(**stored), stored_data

    def _refuse_another_run(self, settings: TrainingSettings, data: Mapping[str, str]) -> None:
        stored, stored_data = self.stored(type(settings))
        before = dataclasses.asdict(stored)
        differences = [
            f"{name} was {before[name]} and is now {value}"
            + (", and a cosine schedule can't be stretched" if name == "steps" else "")
            for name, value in settings.identity().items()
            if before[name] != value
        ]
        differences += [
            f"other {name}"
            for name in sorted({*data, *stored_data})
            if stored_data.get(name) != data.get(name)
        ]
        if differences:
            raise InputError(
                f"{self.path} holds a different run ({'; '.join(differences)}): "
                "choose another folder"
            )
