"""The report of one of the Attention Sum Reader's benchmarks."""

from collections.abc import Mapping
from pathlib import Path

from experiments.reports import writing
from experiments.reports.statistics import Estimate
from experiments.reports.writing import Figure, Row
from experiments.sweeps import records
from experiments.tables.cloze import AVERAGE, BENCHMARKS, GREEDY, ROWS, SINGLE


def write(sweep: records.Record, runs: Mapping[str, list[records.Record]], folder: Path) -> str:
    """Write the CSV and the picture, and return the Markdown."""
    benchmark = BENCHMARKS[sweep["experiment"]]
    title = f"Attention Sum Reader: {benchmark.title}"
    method = writing.method_of(sweep, (run for own in runs.values() for run in own))
    accuracies = {
        label: Estimate.of(records.unpack(marks)[None])
        for label, marks in sweep.get("marks", {}).items()
    }
    paper: list[Row] = [
        {"The paper's row": label, "Test accuracy on the official questions": str(figure)}
        for label, figure in zip(ROWS, benchmark.paper, strict=False)
    ]

    def row(label: str, missing: str = "not run") -> Row:
        figure = Figure(accuracies[label]) if label in accuracies else missing
        return {"Row": label, "Test accuracy": figure}

    rows = []
    for label in ROWS:
        rows.append(row(label))
        if label in (AVERAGE, GREEDY) and label in accuracies:
            rows[-1]["Δ single"] = Figure(accuracies[label] - accuracies[SINGLE], "+.1f")
        rows[-1]["Made of"] = ", ".join(sweep.get("members", {}).get(label, []))
    models = []
    for label, own in runs.items():
        models.append(row(label, own[0]["status"] if own else "not run"))
        if best := own and own[0].get("best"):
            models[-1]["Validation"] = f"{best['dev']['accuracy']:.1f} at step {best['step']:,}"

    writing.write_csv([*rows, *models], method, folder / "table.csv")
    writing.draw(rows, "Test accuracy", title, method, folder / "table.png")
    paragraphs = [
        f"# {title}",
        writing.as_text(method),
        writing.markdown(rows),
        "Models, their steps and the ensembles' members are chosen on validation questions alone. "
        "The 95% bootstrap intervals are over the test questions, and differences are paired.",
        writing.markdown(models),
        "The paper's figures can be set against ours only if the data above is the official set.",
        writing.markdown(paper),
    ]
    if accuracies:
        paragraphs.append("![Accuracy by length, candidates and frequency rank](accuracy.png)")
    return "\n\n".join(paragraphs) + "\n"
