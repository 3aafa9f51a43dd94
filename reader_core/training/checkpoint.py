"""A run's whole state in one h5py file, which any backend and any precision can go on from.

Version 2 keeps weights and the optimiser's slots by the weights' names, and version 1 by order.
"""

import collections
import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import h5py
import keras

from reader_core import stored
from reader_core.errors import InputError
from reader_core.files import hdf5
from reader_core.training.history import History
from reader_core.training.model import ReaderModel
from reader_core.training.stepping import inner_optimizer

State = dict[str, keras.Variable]


def save(path: Path, model: ReaderModel, optimizer: keras.Optimizer, history: History) -> None:
    with hdf5.drafting(path) as draft, h5py.File(draft, "w") as file:
        file.attrs["format_version"] = stored.VERSIONS["checkpoint"]
        file["history"] = json.dumps(history)
        for name, variable in (state_by_name(model, optimizer) | _loss_scale(optimizer)).items():
            file[name] = variable.numpy()


def restore(path: Path, model: ReaderModel, optimizer: keras.Optimizer) -> History:
    """Load the weights and the optimiser. The history ends at their step."""
    with _opened(path) as file:
        state = (_by_order if file.attrs["format_version"] == 1 else state_by_name)(
            model, optimizer
        )
        if "loss_scale" in file:
            state |= _loss_scale(optimizer)
        for name, variable in state.items():
            if name not in file or file[name].shape != variable.shape:
                raise InputError(
                    f"{path} has no {name} of shape {variable.shape}: if a layer's code has "
                    "changed, choose another folder, and start from this one with --init"
                )
            variable.assign(file[name][()])
    return history_in(path)


def history_in(path: Path) -> History:
    with _opened(path) as file:
        return json.loads(file["history"][()])


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path) as file:
            stored.require_known(file.attrs["format_version"], "checkpoint", path)
            yield file
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} is damaged ({error}): delete it. A model that the run has made will stay, and "
            "a run with none starts again"
        ) from error


def state_by_name(model: ReaderModel, optimizer: keras.Optimizer) -> State:
    """Frozen vectors are left out: the run's first model has them."""
    weights = model.learnt_weights()
    state = {f"weights/{name}": weight for name, weight in weights.items()}
    names = {id(weight): name for name, weight in weights.items()}
    owners = [names[id(weight)] for weight in model.trainable_weights]
    # Keras makes one slot of each kind for each weight in turn, and names it WEIGHT_KIND.
    taken: collections.Counter[str] = collections.Counter()
    for variable in inner_optimizer(optimizer).variables:
        if variable.name in ("iteration", "learning_rate"):
            state[f"optimizer/{variable.name}"] = variable
        else:
            kind = variable.name.rpartition("_")[2]
            state[f"optimizer/{kind}/{owners[taken[kind]]}"] = variable
            taken[kind] += 1
    return state


def _by_order(model: ReaderModel, optimizer: keras.Optimizer) -> State:
    weights = _numbered("weights", model.trainable_weights)
    return weights | _numbered("optimizer", inner_optimizer(optimizer).variables)


def _loss_scale(optimizer: keras.Optimizer) -> State:
    inner = {id(variable) for variable in inner_optimizer(optimizer).variables}
    outer = [variable for variable in optimizer.variables if id(variable) not in inner]
    return _numbered("loss_scale", outer)


def _numbered(group: str, variables: list[keras.Variable]) -> State:
    return {f"{group}/{index}": variable for index, variable in enumerate(variables)}
