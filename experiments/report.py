"""Reports from the recorded runs. It needs neither the data nor Keras."""

import shutil
from pathlib import Path

from experiments import cloze_report, records, squad_report
from reader_core.files import write_text


def sweeps_in(runs: Path) -> list[Path]:
    return sorted(path.parent for path in runs.glob("*/sweep.json"))


def write_report(folder: Path) -> str:
    """Redraw a sweep's folder from the records that exist, and return its Markdown."""
    sweep = records.read(folder / "sweep.json")
    runs = {
        label: [records.read(path) for path in paths]
        for label, paths in _record_paths(sweep, folder.parent).items()
    }
    is_squad = sweep["experiment"] in squad_report.EXPERIMENTS
    text = (squad_report if is_squad else cloze_report).write(sweep, runs, folder)
    write_text(folder / "README.md", text)
    return text


def publish(folder: Path, results: Path) -> None:
    """Copy a sweep's report and records, without its models, into another folder of runs."""
    shutil.copytree(
        folder, results / folder.name, ignore=shutil.ignore_patterns("*.keras"), dirs_exist_ok=True
    )
    (results / "records").mkdir(exist_ok=True)
    for paths in _record_paths(records.read(folder / "sweep.json"), folder.parent).values():
        for path in paths:
            shutil.copy(path, results / "records")


def _record_paths(sweep: records.Record, runs: Path) -> dict[str, list[Path]]:
    return {
        label: [path for name in names if (path := records.record_path(runs, name)).exists()]
        for label, names in sweep["cells"].items()
    }
