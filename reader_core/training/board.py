"""A run's history as TensorBoard's logs."""

import importlib.util
from pathlib import Path
from typing import Any

from reader_core.errors import InputError


class Board:
    """Starts its logs afresh, so that steps which a resumed run takes again show once."""

    def __init__(self, folder: Path) -> None:
        if not importlib.util.find_spec("tensorboard"):
            raise InputError("tensorboard=true needs TensorBoard: pip install tensorboard")
        from tensorboard.summary import Writer

        for old in folder.glob("events.out.tfevents.*"):
            old.unlink()
        self._writer, self._written = Writer(str(folder)), 0

    def show(self, history: list[dict[str, Any]]) -> None:
        for line in history[self._written :]:
            figures = {f"train/{name}": line[name] for name in ("loss", "examples_per_second")}
            figures |= {f"dev/{name}": value for name, value in line.get("dev", {}).items()}
            for tag, value in figures.items():
                self._writer.add_scalar(tag, value, line["step"])
        self._written = len(history)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
