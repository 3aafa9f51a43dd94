"""Trains the cells of a sweep, for either reader, each of them once."""

import dataclasses
import datetime
import gc
import logging
import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras

from experiments.sweeps import records
from experiments.sweeps.cells import Cell
from reader_core.errors import DivergedError, InputError
from reader_core.files.digests import value_digest
from reader_core.files.writing import replacing
from reader_core.training import loop
from reader_core.training.run_folder import FolderInUseError, RunFolder

logger = logging.getLogger(__name__)

SHORT_STEPS = 1_000
SHORT_EVALUATE_EVERY = 250


def run_cells(cells: Sequence[Cell], runs: Path, devices: Any, only: int | None = None) -> None:
    """Train every unfinished cell, or just the one numbered `only`."""
    if only is not None and not 1 <= only <= len(cells):
        raise InputError(f"the cells are numbered from 1 to {len(cells)}, not {only}")
    for number, cell in enumerate(cells, start=1):
        state = "finished" if _is_finished(cell, runs) else f"at step {_steps_taken(cell, runs):,}"
        line = f"{cell.label}, seed {cell.settings.seed}, {cell.settings.steps:,} steps: {state}"
        logger.info("Cell %d (%s): %s", number, cell.id, line)
    chosen = cells if only is None else [cells[only - 1]]
    for position, cell in enumerate(chosen):
        if _is_finished(cell, runs):
            continue
        logger.info("Training %s, seed %d", cell.label, cell.settings.seed)
        try:
            _run_cell(cell, runs, devices, _forecaster(chosen[position:], runs))
        except FolderInUseError:
            logger.warning("Another process is training %s, so it is left to that one", cell.label)


def model_of(cell: Cell, runs: Path) -> Path:
    return records.record_path(runs, cell.name).with_suffix(".keras")


def kept_files(cell: Cell, runs: Path) -> dict[str, Path]:
    """A finished cell's best model and dev answers, by their names beside a report."""
    model = model_of(cell, runs) if cell.workload.keeps_models else folder_of(cell.name, runs).model
    files = {"model.keras": model, records.ANSWERS: records.answers_path(runs, cell.name)}
    return {
        name: path for name, path in files.items() if _is_finished(cell, runs) and path.exists()
    }


def folder_of(name: str, runs: Path) -> RunFolder:
    """By a cell's name. A run can't go backwards, so a budget that it has passed gets a folder of
    its own."""
    cell_id, _, steps = name.rpartition("-")
    shared, own = (RunFolder(runs / "cells" / each) for each in (cell_id, name))
    return own if own.path.exists() or shared.steps_taken() > int(steps) else shared


def _at_short_budget(cell: Cell) -> Cell:
    changes = {"steps": SHORT_STEPS}
    if not cell.settings.patience:  # which counts evaluations, so more of them would stop it sooner
        changes["evaluate_every"] = min(cell.settings.evaluate_every, SHORT_EVALUATE_EVERY)
    return dataclasses.replace(cell, settings=cell.settings.changed(changes))


def _run_cell(cell: Cell, runs: Path, devices: Any, on_line: Callable) -> None:
    short = _at_short_budget(cell)
    passes_short = _steps_taken(cell, runs) <= SHORT_STEPS < cell.settings.steps
    # A longer run records the short budget on its way, so that budget never trains it again.
    if passes_short and short.id == cell.id and not _is_finished(short, runs):
        _run_cell(short, runs, devices, on_line)

    settings, folder = cell.settings, folder_of(cell.name, runs)
    task = dataclasses.replace(cell.workload.task(settings), on_line=on_line)
    outcome: records.Record
    try:
        run = loop.train(task, settings, folder, devices)
        history = run.history
        outcome = {"status": "finished", "history": history} | cell.workload.measure(run)
        if (answers := outcome.pop("answers", None)) and devices.is_chief:
            records.write_answers(records.answers_path(runs, cell.name), answers)
        if cell.workload.keeps_models and devices.is_chief:  # a larger budget replaces the folder's
            with replacing(model_of(cell, runs)) as draft:
                shutil.copy(folder.model, draft)
    except DivergedError:
        logger.warning("%s diverged", cell.label)
        history = folder.read_history()
        outcome = {"status": "diverged", "history": history}
    machines = loop.machines_of(history) or [loop.describe_machine(settings)]
    record = {
        "settings": dataclasses.asdict(settings),
        "data": cell.workload.description,
        "data_digest": value_digest(cell.workload.identity),
        "hardware": ", then ".join(dict.fromkeys(machines)),
    }
    if devices.is_chief:
        records.write(records.record_path(runs, cell.name), record | outcome)
    keras.backend.clear_session()
    gc.collect()


def _is_finished(cell: Cell, runs: Path) -> bool:
    return records.record_path(runs, cell.name).exists()


def _steps_taken(cell: Cell, runs: Path) -> int:
    return folder_of(cell.name, runs).steps_taken()


def _forecaster(cells: Sequence[Cell], runs: Path) -> Callable[[dict[str, Any]], None]:
    """Says once, at the first measured speed, how long the cells will take."""
    said = False

    def forecast(line: dict[str, Any]) -> None:
        nonlocal said
        if said:
            return
        said = True
        left = [cell for cell in cells if not _is_finished(cell, runs)]
        examples = sum(
            (cell.settings.steps - _steps_taken(cell, runs)) * cell.settings.batch_size
            for cell in left
        )
        time = datetime.timedelta(seconds=math.ceil(examples / line["examples_per_second"]))
        logger.info("Cells left: %d, which take about %s here, plus evaluation", len(left), time)

    return forecast
