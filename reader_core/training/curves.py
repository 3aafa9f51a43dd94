"""The plot of a run's loss and dev scores."""

from pathlib import Path
from typing import Any

from reader_core.files.writing import replacing


def draw_curves(history: list[dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and only training draws

    figure = Figure(figsize=(10, 4), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    steps, evaluated = [line["step"] for line in history], [x for x in history if "dev" in x]
    losses.plot(steps, [line["loss"] for line in history], ".-", label="training")
    for name in evaluated[-1]["dev"]:
        points = [(line["step"], line["dev"][name]) for line in evaluated if name in line["dev"]]
        axes, label = (losses, "dev") if name == "loss" else (scores, name)
        axes.plot(*zip(*points, strict=True), "o-", label=label)
    for axes, title in ((losses, "Loss"), (scores, "Dev scores")):
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
        axes.legend()
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
