"""The data, steps, seeds and hardware behind a table."""

import re
from collections.abc import Iterable, Mapping

from experiments.reports.writing import as_text
from experiments.sweeps.records import Record
from experiments.sweeps.squad_sweep import settings_for
from experiments.tables.declarations import Experiment
from reader_core import stored

# A record's machine: "CPU (model, vectors, 2 cores), backend, precision", or cards' names first
_MACHINE = re.compile(r"(?:CPU \((.*?)(?:, AVX[^,]*)?, (\d+) cores?\)|(.*)), (\S+), (\S+)")
_TRADEMARKS = re.compile(r"\((R|TM)\)| (CPU|Processor)\b| @ \S+")


def markdown(sweep: Record, runs: Mapping[str, list[Record]]) -> str:
    changes = ", ".join(f"{name}={value}" for name, value in sweep["changes"].items())
    lines = {
        "Training": f"{training(sweep)}, budget {sweep['budget']}",
        "Changed": changes,
        **{role.capitalize(): text for role, text in sweep["data"].items()},
        "Hardware": hardware(run["hardware"] for own in runs.values() for run in own),
        "Note": sweep["note"],
    }
    return "\n".join(f"- {name}: {as_text(text)}" for name, text in lines.items() if text)


def earlier_recipe(experiment: Experiment, sweep: Record, runs: Mapping[str, list[Record]]) -> str:
    """A warning, if the table's command would now train with other settings than its runs had."""
    today = settings_for(sweep["budget"], sweep["recipe"], sweep["steps"], sweep["changes"])
    had: dict[str, object] = {}
    for row in experiment.rows:
        wanted = today.changed(row.changes).identity()
        for settings in (stored.settings(run["settings"]) for run in runs[row.label]):
            had |= {name: settings[name] for name in wanted if settings[name] != wanted[name]}
    listed = ", ".join(f"{name}={value}" for name, value in had.items() if name != "seed")
    return listed and f"These runs are of an earlier recipe, which had {listed}."


def training(sweep: Record) -> str:
    seeds = "seeds" if len(sweep["seeds"]) > 1 else "seed"
    numbers = ", ".join(map(str, sweep["seeds"]))
    return f"recipe {sweep['recipe']}, {sweep['steps']:,} steps, {seeds} {numbers}"


def backends(run: Record) -> frozenset[str]:
    """Those that a run trained on."""
    machines = map(_MACHINE.fullmatch, run["hardware"].split(", then "))
    return frozenset(machine[4] for machine in machines if machine)


def hardware(recorded: Iterable[str]) -> str:
    """One line, however often the runs moved. The records have each machine in full."""
    machines = [each for text in recorded for each in text.split(", then ")]
    if not (found := [match for each in machines if (match := _MACHINE.fullmatch(each))]):
        return "not run"
    cpus, cores, cards, backends, precisions = (
        " or ".join(sorted({_TRADEMARKS.sub("", match[part]) for match in found if match[part]}))
        for part in range(1, 6)
    )
    on_cpus = f"{cores} {'core' if cores == '1' else 'cores'} of {cpus}" if cpus else ""
    return f"{' or '.join(filter(None, [cards, on_cpus]))}; {backends}; {precisions}"
