"""Reports from the recorded runs. They need no data."""

import json
import shutil
from pathlib import Path

from carc_tf.settings import OWN_LAYERS
from experiments.reports import cloze_report, squad_report
from experiments.reports.writing import as_text
from experiments.sweeps import fingerprints, own_files, records
from experiments.sweeps.runner import folder_of
from experiments.tables.cloze import BENCHMARKS
from experiments.tables.declarations import PAPER_STEPS
from reader_core import stored
from reader_core.files.writing import write_text
from reader_core.training.history import machines_of
from reader_core.training.run_folder import RunFolder

_FILES = "table.tex", "table.csv", "table.pdf", "curves.csv", "curves.pdf", "accuracy.pdf"


def sweeps_in(runs: Path) -> list[Path]:
    return sorted(path.parent for path in runs.glob("*/sweep.json"))


def write_report(folder: Path) -> str:
    """Redraw a sweep's folder from the records that exist, and return its Markdown."""
    sweep = records.read(folder / "sweep.json")
    runs = {
        label: [records.read(path) for path in paths]
        for label, paths in _record_paths(sweep, folder.parent).items()
    }
    is_cloze = sweep["experiment"] in BENCHMARKS and "declared" not in sweep
    for label, cells in () if is_cloze else _unfinished(sweep, folder.parent).items():
        runs[label] += map(_so_far, cells)
    title, *rest = (cloze_report if is_cloze else squad_report).write(sweep, runs, folder)
    changed = [
        label for label, records in runs.items() if any(map(fingerprints.has_changed, records))
    ]
    warning = (
        "**The code has changed what these models compute since they were trained:** "
        f"{as_text(', '.join(changed))}. The table's own command trains them afresh."
    )
    links = ", ".join(f"[{name}]({name})" for name in _FILES if (folder / name).exists())
    warnings = [warning if changed else "", _edits_to_own_layers(sweep, runs, folder.parent)]
    paragraphs = [title, *warnings, *rest, f"For a paper: {links}."]
    write_text(folder / "README.md", text := "\n\n".join(filter(None, paragraphs)) + "\n")
    return text


def publish(folder: Path, results: Path) -> None:
    """Copy a sweep's report and records into another folder of runs. Its models stay behind, and
    so do its dev answers unless it has the paper's length."""
    sweep = records.read(folder / "sweep.json")
    kept = [path for path in folder.iterdir() if path.is_file() and path.suffix != ".keras"]
    kept = [path for path in kept if path.name != records.ANSWERS]
    kept += folder.glob(f"**/{records.ANSWERS}") if sweep["steps"] >= PAPER_STEPS else []
    kept += [path for paths in _record_paths(sweep, folder.parent).values() for path in paths]
    for cells in _unfinished(sweep, folder.parent).values():
        kept += [x for cell in cells for x in (cell.settings, cell.history) if x.exists()]
    for path in kept:
        copy = results / path.relative_to(folder.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    write_report(results / folder.name)  # whose links are to what is there


def _edits_to_own_layers(
    sweep: records.Record, runs: dict[str, list[records.Record]], folder: Path
) -> str:
    """Only the table's own command runs its code, and so can tell what an edit has changed."""
    files = own_files.edited(sweep.get("own_files", {}), folder)
    labels = [
        label
        for label, of_row in runs.items()
        if any(run["settings"].get(name) for run in of_row for name in OWN_LAYERS)
    ]
    if not (files and labels):
        return ""
    return (
        f"**The code in {as_text(', '.join(files))} has changed since these models were trained:** "
        f"{as_text(', '.join(labels))}. The table's own command trains afresh any that it affects."
    )


def _record_paths(sweep: records.Record, runs: Path) -> dict[str, list[Path]]:
    return {
        label: [path for name in names if (path := records.record_path(runs, name)).exists()]
        for label, names in sweep["cells"].items()
    }


def _unfinished(sweep: records.Record, runs: Path) -> dict[str, list[RunFolder]]:
    """The cells that have dev scores and no record yet."""
    evaluated = {}
    for label, names in sweep["cells"].items():
        cells = (folder_of(x, runs) for x in names if not records.record_path(runs, x).exists())
        evaluated[label] = [cell for cell in cells if any("dev" in x for x in cell.read_history())]
    return evaluated


def _so_far(cell: RunFolder) -> records.Record:
    history = cell.read_history()
    return {
        "status": "unfinished",
        "settings": stored.with_settings(json.loads(cell.settings.read_bytes()))["settings"],
        "machines": [machine._asdict() for machine in machines_of(history)],
        "history": history,
    }
