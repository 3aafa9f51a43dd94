"""The paper's three plots of accuracy."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cloze_reader.corpus import Corpus, Row
from reader_core.files.writing import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BINS = 10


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

    rows = [corpus[index] for index in range(len(corpus))]
    traits = {
        "Tokens in the document": corpus.lengths,
        "Candidates in the document": np.array([len(_counts(row)) for row in rows]),
        f"Answer's frequency rank, up to {_BINS}": np.minimum(list(map(_rank, rows)), _BINS),
    }
    # One that never varies, as CBT's ten candidates don't, would be a single point.
    traits = {name: values for name, values in traits.items() if np.ptp(values)} or traits
    figure = Figure(figsize=inches, layout="constrained")
    panels = figure.subplots(1, len(traits), sharey=True, squeeze=False)[0]
    for axes, (trait, values) in zip(panels, traits.items(), strict=True):
        groups = _groups(values)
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


def _counts(row: Row) -> np.ndarray:
    return np.unique(row.document[np.isin(row.document, row.candidates)], return_counts=True)[1]


def _rank(row: Row) -> int:
    return 1 + int(np.count_nonzero(_counts(row) > np.count_nonzero(row.document == row.answer)))


def _groups(values: np.ndarray) -> list[np.ndarray]:
    """A group for each value if there are few, and otherwise groups of about one size."""
    if len(np.unique(values)) > _BINS:
        values = np.digitize(values, np.quantile(values, np.arange(1, _BINS) / _BINS))
    return [np.flatnonzero(values == value) for value in np.unique(values)]
