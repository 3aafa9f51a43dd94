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
from reader_core.files.writing import replacing
from reader_core.layers import hardware
from reader_core.training import loop
from reader_core.training.history import History, machines_of
from reader_core.training.run_folder import FolderInUseError, RunFolder

logger = logging.getLogger(__name__)

SHORT_STEPS = 1_000
SHORT_EVALUATE_EVERY = 250


def run_cells(cells: Sequence[Cell], runs: Path, devices: Any, only: int | None = None) -> None:
    """Train every unfinished cell in the folder `runs`, or just the one numbered `only`."""
    if only is not None and not 1 <= only <= len(cells):
        raise InputError(f"the cells are numbered from 1 to {len(cells)}, not {only}")
    _list_cells(cells, runs)
    chosen = cells if only is None else [cells[only - 1]]
    for position, cell in enumerate(chosen):
        if _is_finished(cell, runs):
            continue
        logger.info("Training %s, seed %d", cell.label, cell.settings.seed)
        forecast = _forecaster(chosen[position:], runs)
        try:
            if short := _short_budget_on_the_way(cell, runs):
                _run_cell(short, runs, devices, forecast)
            _run_cell(cell, runs, devices, forecast)
        except FolderInUseError:
            logger.warning("Another process is training %s, so it is left to that one", cell.label)


def unfinished(cells: Sequence[Cell], runs: Path) -> list[Cell]:
    return [cell for cell in cells if not _is_finished(cell, runs)]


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
    shared, separate = (RunFolder(runs / "cells" / folder_name) for folder_name in (cell_id, name))
    return separate if separate.path.exists() or shared.steps_taken() > int(steps) else shared


def _list_cells(cells: Sequence[Cell], runs: Path) -> None:
    for number, cell in enumerate(cells, start=1):
        state = "finished" if _is_finished(cell, runs) else f"at step {_steps_taken(cell, runs):,}"
        line = f"{cell.label}, seed {cell.settings.seed}, {cell.settings.steps:,} steps: {state}"
        logger.info("Cell %d (%s): %s", number, cell.id, line)


def _short_budget_on_the_way(cell: Cell, runs: Path) -> Cell | None:
    """A longer run records the short budget as it passes, so that budget never trains it again."""
    changes = {"steps": SHORT_STEPS}
    if not cell.settings.patience:  # which counts evaluations, so more of them would stop it sooner
        changes["evaluate_every"] = min(cell.settings.evaluate_every, SHORT_EVALUATE_EVERY)
    short = dataclasses.replace(cell, settings=cell.settings.changed(changes))
    is_ahead = _steps_taken(cell, runs) <= SHORT_STEPS < cell.settings.steps
    return short if is_ahead and short.id == cell.id and not _is_finished(short, runs) else None


def _run_cell(cell: Cell, runs: Path, devices: Any, on_line: Callable) -> None:
    """Train a cell, and write its record."""
    folder = folder_of(cell.name, runs)
    task = dataclasses.replace(cell.workload.task(cell.settings), on_line=on_line)
    try:
        run = loop.train(task, cell.settings, folder, devices)
        if devices.is_chief:
            _keep_finished(cell, run, folder, runs)
    except DivergedError as error:
        logger.warning("%s: %s", cell.label, error)
        if devices.is_chief:
            _write_record(cell, runs, "diverged", folder.read_history(), {})
    keras.backend.clear_session()
    gc.collect()


def _keep_finished(cell: Cell, run: loop.Run, folder: RunFolder, runs: Path) -> None:
    if not folder.checkpoint.exists() and run.best is not run.history[-1]:
        raise InputError(
            f"{folder.path} has lost its last step's weights: delete it to train again"
        )
    measured = cell.workload.measure(run)
    if answers := measured.pop("answers", None):
        records.write_answers(records.answers_path(runs, cell.name), answers)
    if cell.workload.keeps_models:  # a larger budget replaces the folder's
        with replacing(model_of(cell, runs)) as draft:
            shutil.copy(folder.model, draft)
    _write_record(cell, runs, "finished", run.history, measured)


def _write_record(
    cell: Cell, runs: Path, status: str, history: History, measured: records.Record
) -> None:
    precision = hardware.choose_precision(cell.settings.precision)
    machines = dict.fromkeys(machines_of(history) or [hardware.machine(precision)])
    record = {
        "reader": cell.settings.reader,
        "settings": dataclasses.asdict(cell.settings),
        "data": cell.workload.description,
        "machines": [machine._asdict() for machine in machines],
        "status": status,
        "history": history,
    }
    records.write(records.record_path(runs, cell.name), record | measured)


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
        left = unfinished(cells, runs)
        examples = sum(
            (cell.settings.steps - _steps_taken(cell, runs)) * cell.settings.batch_size
            for cell in left
        )
        time = datetime.timedelta(seconds=math.ceil(examples / line["examples_per_second"]))
        logger.info("Cells left: %d, which take about %s here, plus evaluation", len(left), time)

    return forecast
