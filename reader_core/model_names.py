"""What a user's `--model` stands for: one of ours by its name, an export, or a Keras file."""

import os
from pathlib import Path
from typing import TypeAlias

from reader_core.errors import require_path

ModelName: TypeAlias = str | os.PathLike[str] | None  # a path object is never one of our names


def is_bundled(model: ModelName) -> bool:
    return model in (None, "bundled")


def is_paper(model: ModelName) -> bool:
    """A run folder of that name in the current folder keeps it."""
    return model == "paper" and not Path("paper", "model.keras").exists()


def is_onnx(model: ModelName) -> bool:
    return Path(model or "").suffix.lower() == ".onnx"


def is_exported(model: ModelName) -> bool:
    """Whether it answers on ONNX Runtime, with no Keras."""
    return is_bundled(model) or is_onnx(model)


def file_of(model: ModelName, bundled: Path) -> Path:
    return bundled if is_bundled(model) else require_path(model, "model")
