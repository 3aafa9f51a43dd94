"""The paper's three plots of accuracy."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cloze_reader.corpus import Corpus, Row
from reader_core.files import replacing

_BINS = 10


def draw_accuracy(marks: Mapping[str, np.ndarray], corpus: Corpus, path: Path, title: str) -> None:
    """`marks` says, for each system, which of the corpus's questions it answers rightly."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    rows = [corpus[index] for index in range(len(corpus))]
    traits = {
        "Tokens in the document": corpus.lengths,
        "Candidates in the document": np.array([len(_counts(row)) for row in rows]),
        f"Answer's frequency rank, up to {_BINS}": np.minimum(list(map(_rank, rows)), _BINS),
    }
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    figure.suptitle(textwrap.fill(title, 180), fontsize=9, parse_math=False)
    panels = figure.subplots(1, len(traits), sharey=True)
    for axes, (trait, values) in zip(panels, traits.items(), strict=True):
        groups = _groups(values)
        middles = [values[group].mean() for group in groups]
        areas = [2 + 250 * len(group) / len(corpus) for group in groups]
        for name, right in marks.items():
            accuracies = [100 * right[group].mean() for group in groups]
            axes.plot(middles, accuracies, label=name)
            axes.scatter(middles, accuracies, areas)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel=trait, ylim=(0, 100))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Accuracy")
    panels[0].legend(title="Larger dots hold more questions", fontsize=8, title_fontsize=8)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)


def _counts(row: Row) -> np.ndarray:
    return np.unique(row.document[np.isin(row.document, row.candidates)], return_counts=True)[1]


def _rank(row: Row) -> int:
    return 1 + int(np.count_nonzero(_counts(row) > np.count_nonzero(row.document == row.answer)))


def _groups(values: np.ndarray) -> list[np.ndarray]:
    """A group for each value if there are few, and otherwise groups of about one size."""
    if len(np.unique(values)) > _BINS:
        values = np.digitize(values, np.quantile(values, np.arange(1, _BINS) / _BINS))
    return [np.flatnonzero(values == value) for value in np.unique(values)]
