"""Reports from the recorded runs. They need no data."""

import shutil
from pathlib import Path

from experiments.reports import cloze_report, squad_report
from experiments.sweeps import fingerprints, records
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
    is_squad = sweep["experiment"] in squad_report.EXPERIMENTS or "declared" in sweep
    text = (squad_report if is_squad else cloze_report).write(sweep, runs, folder)
    if changed := _changed_cells(sweep, folder.parent):
        title, rest = text.split("\n\n", 1)
        warning = (
            f"**The code has changed what these models compute since they were trained:** "
            f"{', '.join(changed)}. To train them again, use another `RUNS` folder."
        )
        text = "\n\n".join([title, warning, rest])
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


def _changed_cells(sweep: records.Record, runs: Path) -> list[str]:
    return [
        f"{label} ({path.stem})"
        for label, paths in _record_paths(sweep, runs).items()
        for path in paths
        if "fingerprint" in (record := records.read(path)) and fingerprints.has_changed(record)
    ]


def _record_paths(sweep: records.Record, runs: Path) -> dict[str, list[Path]]:
    return {
        label: [path for name in names if (path := records.record_path(runs, name)).exists()]
        for label, names in sweep["cells"].items()
    }
