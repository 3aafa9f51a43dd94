"""The plot of a run's loss and dev scores."""

from pathlib import Path
from typing import Any

from reader_core.files import replacing


def draw_curves(history: list[dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and only training draws

    figure = Figure(figsize=(10, 4), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    losses.plot([line["step"] for line in history], [line["loss"] for line in history], ".-")
    evaluated = [line for line in history if "dev" in line]
    for name in evaluated[0]["dev"]:
        values = [line["dev"][name] for line in evaluated]
        scores.plot([line["step"] for line in evaluated], values, "o-", label=name)
    scores.legend()
    for axes, title in ((losses, "Training loss"), (scores, "Dev scores")):
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
