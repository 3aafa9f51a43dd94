"""A run's whole state in one h5py file, which any backend and any precision can go on from."""

import io
import json
from pathlib import Path
from typing import Any

import h5py
import keras

from reader_core.errors import InputError
from reader_core.files import replacing

FORMAT_VERSION = 1

History = list[dict[str, Any]]


def save(path: Path, model: keras.Model, optimizer: keras.Optimizer, history: History) -> None:
    image = io.BytesIO()  # HDF5 can't recover from a full disk, so Python does the writing
    with h5py.File(image, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file["history"] = json.dumps(history)
        for name, variable in _state(model, optimizer).items():
            file[name] = variable.numpy()
    with replacing(path) as draft:
        draft.write_bytes(image.getbuffer())


def restore(path: Path, model: keras.Model, optimizer: keras.Optimizer | None = None) -> History:
    """Load the weights, and the optimiser if there is one. The history ends at their step."""
    try:
        with h5py.File(path) as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer release: upgrade carc-tf")
            for name, variable in _state(model, optimizer).items():
                if name in file or not name.startswith("loss_scale"):
                    variable.assign(file[name][()])
            return json.loads(file["history"][()])
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is damaged ({error}): delete it to start again") from error


def _state(model: keras.Model, optimizer: keras.Optimizer | None) -> dict[str, keras.Variable]:
    """Frozen vectors are left out: the run's data gives them again."""
    groups = {"weights": model.trainable_weights}
    if optimizer is not None:
        groups["optimizer"] = getattr(optimizer, "inner_optimizer", optimizer).variables
        inner = {id(variable) for variable in groups["optimizer"]}
        groups["loss_scale"] = [each for each in optimizer.variables if id(each) not in inner]
    return {
        f"{group}/{index}": variable
        for group, variables in groups.items()
        for index, variable in enumerate(variables)
    }
