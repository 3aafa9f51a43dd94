"""Starting a run from a trained model, for either reader."""

import logging
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TypeVar

from reader_core.errors import InputError
from reader_core.files.digests import arrays_digest
from reader_core.training.model import ReaderModel
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import AnySettings

logger = logging.getLogger(__name__)

Model = TypeVar("Model", bound=ReaderModel)


def models_to_start_from(
    folder: RunFolder, init: str | Path | None, load: Callable[[str | Path], Model]
) -> tuple[Model | None, Model | None]:
    """The model that `init` names if it is needed, and the one that the folder's run began with.

    A run that has begun stands alone, whatever has become of its `init` since. If it is given
    another, that is loaded so that the folder can tell whether it is the same model.
    """
    begun = load(path) if (path := folder.model_begun_with()) else None
    if not init or (begun and folder.began_from(init)):
        return None, begun
    try:
        return load(init), begun
    except InputError:
        if begun or not (folder.start.exists() and folder.began_from(init)):
            raise
    return load(folder.start), None  # the run was cut before its first checkpoint


def with_architecture_of(
    model: ReaderModel, settings: AnySettings, architecture: Iterable[str], asked: Collection[str]
) -> AnySettings:
    """`settings` with the model's values of `architecture`. Those that were `asked` must agree."""
    fixed = {name: getattr(model.settings, name) for name in architecture}
    for name in asked:
        if name in fixed and getattr(settings, name) != fixed[name]:
            raise InputError(
                f"fine-tuning can't change {name}, which is {fixed[name]} in the model"
            )
    return settings.changed(fixed)


def digest_of(initial: ReaderModel) -> str:
    return arrays_digest(weight.numpy() for weight in initial.trainable_weights)


def take_weights(model: ReaderModel, initial: ReaderModel) -> None:
    if fresh := model.learn_from(initial):
        logger.info("Weights that the initial model lacks start afresh: %s", ", ".join(fresh))
