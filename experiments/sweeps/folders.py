"""A table's own folder: which cells it has, and copies of their models and answers."""

import itertools
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.sweeps import records
from experiments.sweeps.cells import Cell
from experiments.sweeps.runner import kept_files
from reader_core.files.digests import value_digest
from reader_core.files.writing import replacing

# Two sweeps that differ in one of these are two tables.
_TELLING = "experiment", "cells", "data", "test_digest"
_LONGEST_NAME = 60  # characters, each of which may take four of a file name's 255 bytes


def declare(
    name: str, recipe: str, cells: Sequence[Cell], given: dict[str, Any], **more: Any
) -> Path:
    """Write down which cells a table has, so that it can be drawn before they have all run."""
    settings, workload = cells[0].settings, cells[0].workload
    by_label: dict[str, list[str]] = {}
    for cell in cells:
        by_label.setdefault(cell.label, []).append(cell.name)
    sweep = {
        "experiment": name,
        "recipe": recipe,
        "budget": given["budget"],
        "steps": settings.steps,
        "seeds": sorted({cell.settings.seed for cell in cells}),
        "changes": given["settings"],
        "data": workload.description,
        "cells": by_label,
        **workload.summary,
        **more,
    }
    parts = [name, "" if recipe in ("paper", name) else recipe, given["budget"], given["steps"]]
    parts.append(value_digest(sweep["changes"])[:6] if sweep["changes"] else "")
    with records.locked(given["runs"]):
        path = _own_folder(given["runs"], "-".join(map(str, filter(None, parts))), sweep)
        path /= "sweep.json"
        sweep |= {} if given["note"] is None else {"note": given["note"]}  # else an earlier job's
        records.write(path, (records.read(path) if path.exists() else {"note": ""}) | sweep)
    return path.parent


def copy_kept_files(cells: Sequence[Cell], runs: Path, folder: Path) -> list[Path]:
    """Put each finished cell's model and answers beside the report, under the name of its row."""
    copies = []
    for cell, row in zip(cells, _row_names(cells), strict=True):
        for name, source in kept_files(cell, runs).items():
            copies.append(folder / row / name)
            with replacing(copies[-1]) as draft:
                shutil.copy(source, draft)
    return copies


def _own_folder(runs: Path, name: str, sweep: records.Record) -> Path:
    """The folder that holds this very table, or else the first unused of NAME, NAME-v2, …"""
    for folder in [runs / name, *runs.glob(f"{name}-v*")]:
        if (folder / "sweep.json").exists():
            held = records.read(folder / "sweep.json")
            if all(held[key] == sweep.get(key) for key in _TELLING if key in held):
                return folder
    later = (runs / f"{name}-v{number}" for number in itertools.count(2))
    return next(folder for folder in itertools.chain([runs / name], later) if not folder.exists())


def _row_names(cells: Sequence[Cell]) -> list[str]:
    """Labels may differ only in signs, as "+ filter" and "- filter" do, or have nothing else."""
    if len(cells) == 1:
        return [""]
    rows_repeat = len({cell.label for cell in cells}) < len(cells)
    names = []
    for cell in cells:
        words = "-".join(re.findall(r"\d+\.\d+|\w+", cell.label.lower()))[:_LONGEST_NAME] or "row"
        names.append(f"{words}-seed-{cell.settings.seed}" if rows_repeat else words)
    counts = Counter(names)
    return [
        f"{name}+{number}" if counts[name] > 1 else name for number, name in enumerate(names, 1)
    ]
