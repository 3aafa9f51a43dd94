"""The report of one of the Attention Sum Reader's benchmarks."""

from collections.abc import Mapping
from pathlib import Path

from experiments import pictures
from experiments.reports import figures, latex, method, writing
from experiments.reports.figures import OURS, PAPER, Dot
from experiments.reports.writing import Figure, Numbers, Row
from experiments.sweeps import records
from experiments.tables.cloze import AVERAGE, BENCHMARKS, GREEDY, ROWS, SINGLE
from reader_core.comparing.intervals import Estimate

_ACCURACY = "Test accuracy"
_OTHER_QUESTIONS = (
    "The paper's figures are on the official questions, and can be set against ours only if ours "
    "are too."
)


def write(
    sweep: records.Record, runs: Mapping[str, list[records.Record]], folder: Path
) -> list[str]:
    """Write the CSV, the LaTeX and the figure, and return the Markdown's paragraphs."""
    benchmark = BENCHMARKS[sweep["experiment"]]
    title = f"Attention Sum Reader: {benchmark.title}"
    ours = {
        label: Estimate.of(records.unpack(marks)[None])
        for label, marks in sweep.get("marks", {}).items()
    }
    paper = dict(zip(ROWS, map(Estimate.bare, benchmark.paper), strict=False))

    def measured(label: str) -> dict[str, Figure]:
        entries = {_ACCURACY: Figure(ours[label])} if label in ours else {}
        if label in (AVERAGE, GREEDY) and label in ours:
            entries["Δ single"] = Figure(ours[label] - ours[SINGLE], "+.1f")
        return entries | ({"The paper": Figure(paper[label])} if label in paper else {})

    rows: list[Row] = [{"Row": label, _ACCURACY: "not run", **measured(label)} for label in ROWS]
    numbers: list[Numbers] = [
        {"Row": label, "Status": "finished" if label in ours else "not run", **measured(label)}
        for label in ROWS
    ]
    models: list[Row] = []
    for label, of_row in runs.items():
        status = of_row[0]["status"] if of_row else "not run"
        models.append({"Row": label, _ACCURACY: status, **measured(label)})
        if of_row:
            sizes = "{embedding_dim}, {units}, {learning_rate}".format_map(of_row[0]["settings"])
            models[-1]["Embedding, units, rate"] = sizes
        validation = {}
        if best := of_row and of_row[0].get("best"):
            validation = {"Validation": best["dev"]["accuracy"], "Best step": best["step"]}
            models[-1]["Validation"] = f"{best['dev']['accuracy']:.1f} at step {best['step']:,}"
        numbers.append({"Row": label, "Status": status, **measured(label), **validation})

    caption = f"{title} ({sweep['data']['data']}; {method.training(sweep)}). {_OTHER_QUESTIONS}"
    latex.write([rows], caption, folder.name, folder / "table.tex")
    writing.write_csv(numbers, folder / "table.csv")
    points = [
        Dot(label, whose, figures_of[label])
        for label in ROWS
        for whose, figures_of in ((OURS, ours), (PAPER, paper))
        if label in figures_of
    ]
    with pictures.styled():
        dots = figures.dots({_ACCURACY: points}, {PAPER: "The paper, on the official questions"})
        pictures.save(dots, folder / "table")

    for row, label in zip(rows, ROWS, strict=True):
        row["Made of"] = ", ".join(sweep.get("members", {}).get(label, []))
    return [
        f"# {title}",
        writing.markdown(rows),
        f"{_OTHER_QUESTIONS} Models, their steps and the ensembles' members are chosen on "
        "validation questions alone. The 95% bootstrap intervals are over the test questions, and "
        "differences are paired.",
        writing.markdown(models),
        "![The table's accuracies, with their intervals](table.png)" if dots else "",
        "![Accuracy by length, candidates and frequency rank](accuracy.png)" if ours else "",
        method.markdown(sweep, runs),
    ]
