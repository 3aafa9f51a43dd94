"""The past, in one file: the versions of what we store, and what older files lack.

Each function takes what any version stored, and gives it as today's version would have it.
"""

import re
from collections.abc import Mapping
from typing import Any

from reader_core.errors import InputError
from reader_core.machines import Machine

VERSIONS = {"model": 3, "run": 3, "checkpoint": 2, "export": 2, "record": 2}

# Settings that the first files lack, with the values that their code had. A new setting joins with
# the value that files had before it, whatever its default is, and no value here ever changes.
_ADDED_TO_BOTH = {"average_weights": 0.0}
ADDED: dict[str, dict[str, Any]] = {
    "carc": _ADDED_TO_BOTH
    | {"vary_case": 0.0, "no_answer": False, "near_negatives": 0.3, "far_negatives": 0.1}
    | dict.fromkeys(("input_layer", "filter_layer", "encoder_layer", "attention_layer"), "")
    | dict.fromkeys(("self_attention_layer", "pointer_layer"), "")
    | {"pointer_form": "step", "layer_arguments": {}},
    "asreader": _ADDED_TO_BOTH,
}
_REMOVED = ("exact_words", "orthogonal_gates", "skip_invisible")

# "CPU (model, vectors, 2 cores), backend, precision", or with the cards' names first
_SENTENCE = re.compile(r"(?:CPU \((.*?)(?:, (AVX[^,]*))?, (\d+) cores?\)|(.*)), (\S+), (\S+)")


def require_known(version: int, kind: str, name: object) -> None:
    if version > VERSIONS[kind]:
        raise InputError(f"{name} is from a newer release: upgrade carc-tf")


def reader_of(kept: Mapping[str, Any]) -> str:
    """Whose model, run or record this is. Older ones show it only by their settings."""
    return kept.get("reader") or ("asreader" if "spare_vectors" in kept["settings"] else "carc")


def settings(kept: Mapping[str, Any], reader: str) -> dict[str, Any]:
    values = ADDED[reader] | dict(kept)
    if reader == "asreader":
        values.setdefault("_folds_case", not kept.get("exact_words"))
    return {name: value for name, value in values.items() if name not in _REMOVED}


def with_settings(kept: Mapping[str, Any]) -> dict[str, Any]:
    """Anything that has `settings`, with its `reader` named too."""
    reader = reader_of(kept)
    return {**kept, "reader": reader, "settings": settings(kept["settings"], reader)}


def run(kept: Mapping[str, Any]) -> dict[str, Any]:
    """A run folder's `settings.json`. None stands for what version 1 did not note."""
    if kept["format_version"] == 1:
        kept = {**kept, "request": None, "data": {"word vectors file": None, **kept["data"]}}
    return with_settings(kept)


def record(kept: Mapping[str, Any]) -> dict[str, Any]:
    """Any of a sweep's files. In version 1, a cell's machines are one sentence."""
    today = with_settings(kept) if "settings" in kept else dict(kept)
    if "hardware" in today:
        sentences = today.pop("hardware").split(", then ")
        today["machines"] = [_machine_in(sentence)._asdict() for sentence in sentences]
    return today


def machine(line: Mapping[str, Any]) -> Machine:
    """That of a history's line which names one."""
    return Machine(**line["machine"]) if "machine" in line else _machine_in(line["hardware"])


def _machine_in(sentence: str) -> Machine:
    if not (parts := _SENTENCE.fullmatch(sentence)):
        return Machine(sentence, 0, "", "", "")
    processor, vectors, cores, cards, backend, precision = parts.groups("")
    return Machine(processor or cards, int(cores or 0), vectors, backend, precision)
