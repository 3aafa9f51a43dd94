"""The data, steps, seeds and hardware behind a table."""

import re
from collections.abc import Iterable, Mapping, Sequence

from carc_tf.settings import Settings
from experiments.reports.writing import as_text
from experiments.sweeps.records import Record
from experiments.sweeps.squad_sweep import settings_for
from experiments.tables.declarations import Experiment
from reader_core.machines import Machine

_TRADEMARKS = re.compile(r"\((R|TM)\)| (CPU|Processor)\b| @ \S+")


def markdown(sweep: Record, runs: Mapping[str, list[Record]]) -> str:
    changes = ", ".join(f"{name}={value}" for name, value in sweep["changes"].items())
    starts = "; ".join(f"{label} from {init}" for label, init in sweep.get("init", {}).items())
    every_run = [run for of_row in runs.values() for run in of_row]
    lines = {
        "Training": f"{training(sweep)}, budget {sweep['budget']}",
        "Changed": changes,
        "Fine-tuned": starts,
        **{role.capitalize(): text for role, text in sweep["data"].items()},
        "Hardware": hardware(
            [Machine(**machine) for run in every_run for machine in run["machines"]]
        ),
        "Note": sweep["note"],
    }
    return "\n".join(f"- {name}: {as_text(text)}" for name, text in lines.items() if text)


def earlier_recipe(experiment: Experiment, sweep: Record, runs: Mapping[str, list[Record]]) -> str:
    """A warning, if the table's command would now train with other settings than its runs had."""
    known = Settings().identity().keys()  # a stored table may name a setting that has since gone
    changes = {name: value for name, value in sweep["changes"].items() if name in known}
    today = settings_for(sweep["budget"], sweep["recipe"], sweep["steps"], changes)
    had: dict[str, object] = {}
    for row in experiment.rows:
        # A fine-tuned row's settings are partly its model's.
        if row.label in sweep.get("init", ()) or row.label not in runs:
            continue
        wanted = today.changed({x: row.changes[x] for x in known & row.changes.keys()}).identity()
        for settings in (run["settings"] for run in runs[row.label]):
            had |= {name: settings[name] for name in wanted if settings[name] != wanted[name]}
    listed = ", ".join(f"{name}={value}" for name, value in had.items() if name != "seed")
    return listed and f"These runs are of an earlier recipe, which had {listed}."


def training(sweep: Record) -> str:
    seeds = "seeds" if len(sweep["seeds"]) > 1 else "seed"
    numbers = ", ".join(map(str, sweep["seeds"]))
    return f"recipe {sweep['recipe']}, {sweep['steps']:,} steps, {seeds} {numbers}"


def backends(run: Record) -> frozenset[str]:
    """Those that a run trained on."""
    return frozenset(machine["backend"] for machine in run["machines"])


def hardware(machines: Sequence[Machine]) -> str:
    """One line, however often the runs moved. The records have each machine in full."""
    if not machines:
        return "not run"
    cards = _either(machine.name for machine in machines if not machine.cores)
    cpus = _either(_TRADEMARKS.sub("", machine.name) for machine in machines if machine.cores)
    cores = _either(str(machine.cores) for machine in machines if machine.cores)
    on_cpus = f"{cores} {'core' if cores == '1' else 'cores'} of {cpus}" if cpus else ""
    devices = " or ".join(filter(None, [cards, on_cpus]))
    backends = _either(machine.backend for machine in machines)
    return f"{devices}; {backends}; {_either(machine.precision for machine in machines)}"


def _either(names: Iterable[str]) -> str:
    return " or ".join(sorted(set(names)))
