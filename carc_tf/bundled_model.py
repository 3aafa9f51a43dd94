"""Loading a model, or the trained one that the package carries."""

from pathlib import Path

from carc_tf.model import CARC

BUNDLED = Path(__file__).parent / "bundled" / "model.keras"


def load(path: str | Path | None = None) -> CARC:
    """Load a `.keras` file or a run folder's best model. With no path, or "bundled", ours."""
    return CARC.load(BUNDLED if path in (None, "bundled") else path)
