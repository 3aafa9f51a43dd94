"""The paper's three plots of accuracy."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cloze_reader.corpus import Corpus
from cloze_reader.traits import LAST_RANK, Traits, bins
from reader_core.files.writing import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_accuracy(marks: Mapping[str, np.ndarray], corpus: Corpus, path: Path, title: str) -> None:
    figure = accuracy_figure(marks, corpus, (13, 4.2))
    figure.suptitle(textwrap.fill(title, 180), fontsize=9, parse_math=False)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)


def accuracy_figure(
    marks: Mapping[str, np.ndarray], corpus: Corpus, inches: tuple[float, float]
) -> "Figure":
    """`marks` says, for each system, which of the corpus's questions it answers rightly."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    lengths, candidates, ranks = Traits.of(corpus)
    traits = {
        "Tokens in the document": lengths,
        "Candidates in the document": candidates,
        f"Answer's frequency rank, up to {LAST_RANK}": ranks,
    }
    # One that never varies, as CBT's ten candidates don't, would be a single point.
    traits = {name: values for name, values in traits.items() if np.ptp(values)} or traits
    figure = Figure(figsize=inches, layout="constrained")
    panels = figure.subplots(1, len(traits), sharey=True, squeeze=False)[0]
    for axes, (trait, values) in zip(panels, traits.items(), strict=True):
        groups = bins(values)
        middles = [values[group].mean() for group in groups]
        areas = [2 + 20 * inches[0] * len(group) / len(corpus) for group in groups]
        for name, right in marks.items():
            accuracies = [100 * right[group].mean() for group in groups]
            axes.plot(middles, accuracies, label=name)
            axes.scatter(middles, accuracies, areas)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set(xlabel=trait, ylim=(0, 100))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Accuracy")
    title = "Larger dots hold more questions"
    figure.legend(handles=panels[0].lines, title=title, loc="outside lower center", ncols=3)
    return figure
