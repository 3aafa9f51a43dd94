"""The past, in one file: the versions of what we store, and the values that older files lack."""

from collections.abc import Mapping
from typing import Any

from reader_core.errors import InputError

VERSIONS = {"model": 2, "run": 2, "checkpoint": 2, "export": 2, "record": 1}

# Settings that the first files lack, with the values that their code had. A new setting joins with
# the value that files had before it, whatever its default is, and no value here ever changes.
_ADDED_TO_BOTH = {"average_weights": 0.0}
ADDED: dict[str, dict[str, Any]] = {
    "carc": _ADDED_TO_BOTH
    | {"vary_case": 0.0, "no_answer": False, "near_negatives": 0.3, "far_negatives": 0.1}
    | dict.fromkeys(("input_layer", "filter_layer", "encoder_layer", "attention_layer"), "")
    | dict.fromkeys(("self_attention_layer", "pointer_layer"), "")
    | {"pointer_form": "step"},
    "asreader": _ADDED_TO_BOTH,
}
_REMOVED = ("exact_words", "orthogonal_gates", "skip_invisible")


def require_known(version: int, kind: str, name: object) -> None:
    if version > VERSIONS[kind]:
        raise InputError(f"{name} is from a newer release: upgrade carc-tf")


def reader_of(settings: Mapping[str, object]) -> str:
    """Whose settings a stored file has."""
    return "asreader" if "spare_vectors" in settings else "carc"


def settings(kept: Mapping[str, Any]) -> dict[str, Any]:
    """Any file's settings, as today's code takes them."""
    values = ADDED[reader_of(kept)] | dict(kept)
    if reader_of(kept) == "asreader":
        values.setdefault("_folds_case", not kept.get("exact_words"))
    return {name: value for name, value in values.items() if name not in _REMOVED}


def run(record: Mapping[str, Any]) -> dict[str, Any]:
    """A run folder's `settings.json`. None stands for what version 1 did not note."""
    if record["format_version"] == 1:
        record = {**record, "request": None, "data": {"word vectors file": None, **record["data"]}}
    return {**record, "settings": settings(record["settings"])}
