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
from reader_cli.process import start_keras
from reader_core.errors import InputError

runs_option = click.option("--runs", type=Path, default="runs", help="The folder to work in.")


def sweep_options(command: Callable) -> Callable:
    for option in (
        click.option("--budget", type=click.Choice(["smoke", "short", "paper"]), default="paper"),
        click.option("--steps", type=click.IntRange(1), help="Instead of the budget's."),
        click.option("--cell", type=int, help="Train only the cell with this number."),
        click.option("--note", help="Words about the data, for the report."),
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
@click.option("--init", default="", metavar="M", help="A model that every row starts from.")
@sweep_options
def carc(name: str, recipe: str, seeds: str, init: str, **given: Any) -> None:
    """Run squad, ablation, learning-rate or dropout, or the EXPERIMENT of a Python file."""
    if not re.fullmatch(r"[0-9]+([ ,]+[0-9]+)*", seeds.strip()):
        raise InputError(f"seeds must be whole numbers between commas or spaces, not {seeds!r}")
    start_keras()
    from experiments.sweeps import squad_sweep
    from reader_core.training.trainer import open_devices

    experiment, about = (EXPERIMENTS[name], {}) if name in EXPERIMENTS else _own_table(name, given)
    rows = [dataclasses.replace(row, init=row.init or init) for row in experiment.rows]
    about |= {"init": starts} if (starts := {x.label: x.init for x in rows if x.init}) else {}
    budget = given["budget"]
    settings = squad_sweep.settings_for(budget, recipe, given["steps"], given["settings"])
    devices = open_devices(settings)

    named = {role: given[role] for role in ("train", "dev", "vectors")}
    files = squad_sweep.find_files(budget, named, needs_vectors=len(starts) < len(rows))
    questions = experiment.short_questions if budget == "short" else 0
    workload = squad_sweep.SquadWorkload(files, questions, adds_vectors=bool(given["vectors"]))
    numbers = sorted({int(seed) for seed in re.findall("[0-9]+", seeds)})
    cells = squad_sweep.cells_of(rows, settings, numbers, workload, asked=given["settings"])
    folder, cells = _run(experiment.name, recipe, cells, given, devices, **about)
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
    from reader_core.training.trainer import open_devices

    benchmark, budget = BENCHMARKS[name], given["budget"]
    settings = cloze_sweep.settings_for(benchmark, budget, given["steps"], given["settings"])
    devices = open_devices(settings)
    workload = cloze_sweep.ClozeWorkload(
        benchmark, data or cloze_sweep.find_data(benchmark, budget)
    )
    recipe = cloze_sweep.recipe_for(benchmark, budget)
    members = cloze_sweep.members_for(benchmark, budget, models, asked=given["settings"])
    folder, cells = _run(name, recipe, workload.cells(settings, members), given, devices)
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


def _own_table(name: str, given: dict[str, Any]) -> tuple[Experiment, dict[str, Any]]:
    """The table, and what its sweep keeps of it, so that a report needs none of its code."""
    from experiments.sweeps.own_files import import_table

    names, digests = import_table(Path(name), given["runs"]) if Path(name).is_file() else ({}, {})
    experiment = names.get("EXPERIMENT")
    if not isinstance(experiment, Experiment):
        raise InputError(f"{name!r} is no table of ours, and no Python file with an EXPERIMENT")
    if experiment.name in EXPERIMENTS or not re.fullmatch(r"\w[\w-]*", experiment.name):
        raise InputError(
            f"the table needs a name of its own that suits a folder, not {experiment.name!r}"
        )
    experiment.check()
    return experiment, {"declared": dataclasses.asdict(experiment), "own_files": digests}


def _run(
    name: str, recipe: str, cells: Sequence[Any], given: dict[str, Any], devices: Any, **more: Any
) -> tuple[Path, list[Any]]:
    """Train a table's cells. Returns its folder, and the cells as today's code has them."""
    from experiments.sweeps import folders, revisions, runner

    cells = [revisions.of_todays_code(cell, given["runs"]) for cell in cells]
    folder = folders.declare(name, recipe, cells, given, **more)
    if given["budget"] == "paper" and runner.unfinished(cells, given["runs"]):
        _check_any_card(cells[0].settings, devices)
    runner.run_cells(cells, given["runs"], devices, given["cell"])
    return folder, cells


def _check_any_card(settings: Any, devices: Any) -> None:
    """A short `make check-gpu`, before hours are spent on a card that may compute wrongly."""
    from experiments import agreement
    from reader_core.layers import hardware

    if hardware.gpus():
        click.echo("Checking that the card trains as the CPU does", err=True)
        names = "precision", "accumulate", "gpu_memory_gb", "distribute"
        cpu = agreement.steps_on_cpu(agreement.SHORT_STEPS)
        agreement.require_agreement(cpu, {name: getattr(settings, name) for name in names}, devices)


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
