"""The commands behind the make targets."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from experiments import Experiment
from experiments.sweeps import records
from experiments.tables.cloze import BENCHMARKS
from reader_cli import options
from reader_cli.output import print_text
from reader_cli.process import import_file, start_keras
from reader_core.errors import InputError
from reader_core.files import value_digest

runs_option = click.option("--runs", type=Path, default="runs", help="The folder to work in.")


def sweep_options(command: Callable) -> Callable:
    for option in (
        click.option("--budget", type=click.Choice(["smoke", "short", "paper"]), default="paper"),
        click.option("--steps", type=click.IntRange(1), help="Instead of the budget's."),
        click.option("--cell", type=int, help="Train only the cell with this number."),
        click.option("--note", default="", help="Words about the data, for the report."),
        options.settings,
        runs_option,
    ):
        command = option(command)
    return command


@click.group(cls=options.Commands)
def main() -> None:
    """Reproduce the papers' tables and figures."""


@main.command()
@click.argument("name", metavar="TABLE")
@click.option("--recipe", default="paper")
@click.option("--seeds", default="0", help="Between commas or spaces.")
@click.option("--train", type=options.FILE)
@click.option("--dev", type=options.FILE)
@click.option("--vectors", type=options.FILE)
@sweep_options
def carc(name: str, recipe: str, seeds: str, **given: Any) -> None:
    """Run squad, ablation, learning-rate or dropout, or the EXPERIMENT of a Python file."""
    if not re.fullmatch(r"[0-9]+([ ,]+[0-9]+)*", seeds.strip()):
        raise InputError(f"seeds must be whole numbers between commas or spaces, not {seeds!r}")
    start_keras()
    from experiments.reports import squad_report
    from experiments.sweeps import runner, squad_sweep
    from reader_core.training.loop import open_devices

    experiment, budget = squad_report.EXPERIMENTS.get(name), given["budget"]
    own = {}
    if experiment is None:
        experiment = import_file(Path(name)).get("EXPERIMENT") if Path(name).is_file() else None
        if not isinstance(experiment, Experiment):
            raise InputError(f"{name!r} is no table of ours, and no Python file with an EXPERIMENT")
        if experiment.name in squad_report.EXPERIMENTS or not re.fullmatch(
            r"\w[\w-]*", experiment.name
        ):
            raise InputError(
                f"the table needs a name of its own that suits a folder, not {experiment.name!r}"
            )
        own = {"declared": dataclasses.asdict(experiment)}  # so a report needs none of its code
    settings = squad_sweep.settings_for(budget, recipe, given["steps"], given["settings"])
    devices = open_devices(settings)
    files = squad_sweep.find_files(budget, {key: given[key] for key in ("train", "dev", "vectors")})
    questions = experiment.short_questions if budget == "short" else 0
    workload = squad_sweep.SquadWorkload(files, questions)
    numbers = sorted({int(seed) for seed in re.findall("[0-9]+", seeds)})
    cells = squad_sweep.cells_of(experiment, settings, numbers, workload)
    folder, _ = _declare(experiment.name, recipe, cells, given, **own)
    runner.run_cells(cells, given["runs"], devices, given["cell"])
    _show(folder, runner.copy_models(cells, given["runs"], folder) if devices.is_chief else [])


@main.command()
@click.argument("name", type=click.Choice(list(BENCHMARKS), case_sensitive=False))
@click.option("--models", type=click.IntRange(1, 1000), default=5)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="A folder or archive.")
@sweep_options
def cloze(name: str, models: int, data: Path | None, **given: Any) -> None:
    """Train Attention Sum Readers, and compare them, their ensembles and the baselines."""
    start_keras()
    from experiments.reports.writing import method_of
    from experiments.sweeps import cloze_sweep, runner
    from reader_core.training.loop import open_devices

    benchmark, budget, runs = BENCHMARKS[name], given["budget"], given["runs"]
    settings = cloze_sweep.settings_for(benchmark, budget, given["steps"], given["settings"])
    devices = open_devices(settings)
    workload = cloze_sweep.ClozeWorkload(
        benchmark, data or cloze_sweep.find_data(benchmark, budget)
    )
    cells = workload.cells(settings, models)
    folder, sweep = _declare(name, benchmark.recipe if budget == "paper" else "fast", cells, given)
    runner.run_cells(cells, runs, devices, given["cell"])
    paths = [records.record_path(runs, cell.name) for cell in cells]
    if all(path.exists() for path in paths):
        ended = dict(zip(cells, map(records.read, paths), strict=True))
        if sound := [cell for cell in cells if ended[cell]["status"] == "finished"]:
            compared = workload.compare(sound, runs, folder, method_of(sweep, ended.values()))
            records.write(folder / "sweep.json", sweep | compared)
    _show(folder, runner.copy_models(cells, runs, folder) if devices.is_chief else [])


@main.command()
@runs_option
@click.option("--publish", type=Path, help="Also copy the reports and records to this folder.")
def report(runs: Path, publish: Path | None) -> None:
    """Redraw every report from what has finished."""
    start_keras()
    from experiments.reports import report

    if not (folders := report.sweeps_in(runs)):
        raise InputError(f"{runs} holds no sweep: try `make ablation BUDGET=smoke`")
    for folder in folders:
        _show(folder)
        if publish:
            report.publish(folder, publish)


@main.command()
def data() -> None:
    """Download and check the official SQuAD and GloVe."""
    start_keras()
    from experiments.sweeps.squad_sweep import find_files

    print(*find_files("paper", {}).values(), sep="\n")


def _declare(
    name: str, recipe: str, cells: Sequence[Any], given: dict[str, Any], **more: Any
) -> tuple[Path, records.Record]:
    """Write down which cells a table has, so that it can be drawn before they have all run."""
    settings = cells[0].settings
    by_label: dict[str, list[str]] = {}
    for cell in cells:
        by_label.setdefault(cell.label, []).append(cell.name)
    sweep = {
        "experiment": name,
        "recipe": recipe,
        "optimizer": settings.optimizer,
        "budget": given["budget"],
        "steps": settings.steps,
        "seeds": sorted({cell.settings.seed for cell in cells}),
        "changes": given["settings"],
        "data": cells[0].workload.description,
        "note": given["note"],
        "cells": by_label,
        **more,
    }
    parts = [name, recipe * (recipe not in ("paper", name)), given["budget"]]
    parts += [
        str(given["steps"] or ""),
        value_digest(sweep["changes"])[:6] * bool(sweep["changes"]),
    ]
    folder = given["runs"] / "-".join(filter(None, parts))
    records.write(folder / "sweep.json", sweep)
    return folder, sweep


def _show(folder: Path, models: Sequence[Path] = ()) -> None:
    from experiments.reports.report import write_report

    print_text(write_report(folder))
    click.echo(f"The report is in {folder}", err=True)
    for model in models:
        click.echo(f"The best model on dev is {model}", err=True)


if __name__ == "__main__":
    main()
