"""How every figure looks, and its two files: a PDF for a paper and a PNG for the report."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from reader_core.files.writing import replacing

WIDTH = 7.0  # inches: both columns of a paper
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c6d31", "#332288"]
PAPER_COLOUR, RIVAL_COLOUR = "#d55e00", "#666666"

_STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.05,
    "figure.titlesize": 9,
    "text.parse_math": False,  # a user's label stays text
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Make and save figures inside."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


def save(picture: Figure | None, stem: Path) -> None:
    """With no picture, remove what an earlier report drew."""
    for suffix, options in ((".pdf", {"CreationDate": None}), (".png", {})):
        if picture is None:
            stem.with_suffix(suffix).unlink(missing_ok=True)
            continue
        with replacing(stem.with_suffix(suffix)) as draft:
            picture.savefig(draft, dpi=130, metadata=options)
