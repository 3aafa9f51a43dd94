"""The commands behind the make targets."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from experiments import Experiment
from experiments.tables.carc import EXPERIMENTS
from experiments.tables.cloze import BENCHMARKS
from reader_cli import options
from reader_cli.output import print_text
from reader_cli.process import import_file, start_keras
from reader_core.errors import InputError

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
    from experiments.sweeps import squad_sweep
    from reader_core.training.loop import open_devices

    experiment, budget = EXPERIMENTS.get(name) or _own_table(name), given["budget"]
    # A report of someone's own table then needs none of its code.
    own = {} if name in EXPERIMENTS else {"declared": dataclasses.asdict(experiment)}
    settings = squad_sweep.settings_for(budget, recipe, given["steps"], given["settings"])
    devices = open_devices(settings)
    files = squad_sweep.find_files(budget, {key: given[key] for key in ("train", "dev", "vectors")})
    questions = experiment.short_questions if budget == "short" else 0
    workload = squad_sweep.SquadWorkload(files, questions)
    numbers = sorted({int(seed) for seed in re.findall("[0-9]+", seeds)})
    cells = squad_sweep.cells_of(experiment, settings, numbers, workload)
    folder, cells = _run(experiment.name, recipe, cells, given, devices, **own)
    _finish(folder, cells, devices)


@main.command()
@click.argument("name", type=click.Choice(list(BENCHMARKS), case_sensitive=False))
@click.option("--models", type=click.IntRange(1, 1000), default=5)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="A folder or archive.")
@sweep_options
def cloze(name: str, models: int, data: Path | None, **given: Any) -> None:
    """Train Attention Sum Readers, and compare them, their ensembles and the baselines."""
    start_keras()
    from experiments.sweeps import cloze_sweep
    from reader_core.training.loop import open_devices

    benchmark, budget = BENCHMARKS[name], given["budget"]
    settings = cloze_sweep.settings_for(benchmark, budget, given["steps"], given["settings"])
    devices = open_devices(settings)
    workload = cloze_sweep.ClozeWorkload(
        benchmark, data or cloze_sweep.find_data(benchmark, budget)
    )
    recipe = cloze_sweep.recipe_for(benchmark, budget)
    folder, cells = _run(name, recipe, workload.cells(settings, models), given, devices)
    workload.compare(cells, folder)
    _finish(folder, cells, devices)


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


def _own_table(name: str) -> Experiment:
    experiment = import_file(Path(name)).get("EXPERIMENT") if Path(name).is_file() else None
    if not isinstance(experiment, Experiment):
        raise InputError(f"{name!r} is no table of ours, and no Python file with an EXPERIMENT")
    if experiment.name in EXPERIMENTS or not re.fullmatch(r"\w[\w-]*", experiment.name):
        raise InputError(
            f"the table needs a name of its own that suits a folder, not {experiment.name!r}"
        )
    labels = [row.label for row in experiment.rows]
    if not labels or len(set(labels)) < len(labels):
        raise InputError(f"the table needs rows with a label of their own each, not {labels}")
    return experiment


def _run(
    name: str, recipe: str, cells: Sequence[Any], given: dict[str, Any], devices: Any, **more: Any
) -> tuple[Path, list[Any]]:
    """Train a table's cells. Returns its folder, and the cells as today's code has them."""
    from experiments.sweeps import folders, revisions, runner

    cells = [revisions.of_todays_code(cell, given["runs"]) for cell in cells]
    folder = folders.declare(name, recipe, cells, given, **more)
    runner.run_cells(cells, given["runs"], devices, given["cell"])
    return folder, cells


def _finish(folder: Path, cells: Sequence[Any], devices: Any) -> None:
    from experiments.sweeps.folders import copy_kept_files

    copies = copy_kept_files(cells, folder.parent, folder) if devices.is_chief else []
    _show(folder)
    for model in (copy for copy in copies if copy.suffix == ".keras"):
        click.echo(f"The best model on dev is {model}", err=True)


def _show(folder: Path) -> None:
    from experiments.reports.report import write_report

    print_text(write_report(folder))
    click.echo(f"The report is in {folder}", err=True)


if __name__ == "__main__":
    main()
