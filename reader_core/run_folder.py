"""The folder that one training run owns."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from reader_core.errors import InputError
from reader_core.files import remove_drafts, write_text
from reader_core.settings import TrainingSettings

FORMAT_VERSION = 1


class FolderInUseError(InputError):
    """Another process is training there."""


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.model = self.path / "model.keras"
        self.checkpoint = self.path / "checkpoint.h5"
        self.settings = self.path / "settings.json"
        self.history = self.path / "history.jsonl"
        self.curves = self.path / "curves.png"

    @contextlib.contextmanager
    def claimed(self, settings: TrainingSettings, data: Mapping[str, str]) -> Iterator[None]:
        """Lock the folder for a run with these settings and digests of its data."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise FolderInUseError(f"{self.path} is in use by another run") from None
        with lock:
            if self.checkpoint.exists() or self.model.exists():
                self._refuse_another_run(settings, data)
            remove_drafts(self.path)
            record = {
                "format_version": FORMAT_VERSION,
                "settings": dataclasses.asdict(settings),
                "data": data,
            }
            write_text(self.settings, json.dumps(record, indent=2) + "\n")
            yield

    def write_history(self, history: list[dict[str, Any]]) -> None:
        write_text(self.history, "".join(json.dumps(line) + "\n" for line in history))

    def read_history(self) -> list[dict[str, Any]]:
        lines = self.history.read_bytes().splitlines() if self.history.exists() else []
        return [json.loads(line) for line in lines]

    def steps_taken(self) -> int:
        return max((line["step"] for line in self.read_history()), default=0)

    def _refuse_another_run(self, settings: TrainingSettings, data: Mapping[str, str]) -> None:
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
        before = dataclasses.asdict(type(settings)(**stored))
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
