"""The systems that are compared: models, or their predictions."""

import logging
import os
from collections.abc import Callable, Sequence, Set
from pathlib import Path
from typing import Any

from reader_core.errors import InputError
from reader_core.model_names import is_bundled, is_onnx

logger = logging.getLogger(__name__)


def by_side(a: Any, b: Any) -> dict[str, Any]:
    return {"a": a} if b is None else {"a": a, "b": b}


def needs_keras(given: str | os.PathLike[str]) -> bool:
    """Whether this is a Keras file, a run folder, or the name of a model that has no export."""
    path = Path(given)
    is_name = not is_bundled(given) and not (path.exists() or path.suffix or path.parent.name)
    return is_name or path.is_dir() or path.suffix.lower() == ".keras"


def open_system(
    system: Any, load_export: Callable, read_predictions: Callable[[Path], Any], package: str
) -> Any:
    """What a path or "bundled" names. `package` is the one that loads the reader's Keras models."""
    if not isinstance(system, str | os.PathLike):
        return system
    if is_bundled(system):
        return load_export()
    if is_onnx(path := Path(system)):
        return load_export(path)
    if needs_keras(path):
        raise InputError(f"{path}: no file of predictions; load a model with {package}.load first")
    return read_predictions(path)


def warn_of_gaps(ids: Sequence[str], predicted: Set[str], prefix: str) -> None:
    """`ids` are the questions', and `predicted` are those that have a prediction."""
    if unanswered := sum(identifier not in predicted for identifier in ids):
        count = f"{unanswered} of {len(ids)}"
        logger.warning("%sQuestions with no prediction, which score 0: %s", prefix, count)
    if unknown := len(predicted - set(ids)):
        logger.warning(
            "%sPredictions whose id is not in the data, which are ignored: %d", prefix, unknown
        )
