"""Where a sweep's data comes from, and how a report names it."""

from pathlib import Path

from reader_core.errors import InputError
from reader_core.files.downloads import Download, fetch

DATA = Path(__file__).parents[2] / "data"
DOWNLOADS = DATA / "downloads"


def downloaded(download: Download, variable: str) -> Path:
    """`variable` is the one of make's that names a local file instead."""
    try:
        return fetch(download, DOWNLOADS)
    except InputError as error:
        raise InputError(
            f"{error}. Or give a file of your own with {variable}=PATH. "
            "BUDGET=smoke runs offline, on the project's own sample in data/."
        ) from None


def named(path: Path, digest: str, official: Download | None) -> str:
    """The file's name, and whether it is the one that the paper used."""
    if path.parent == DATA:
        return f"{path.name} (the project's model-written sample)"
    if official and digest == official.sha256:
        return f"{path.name} (official)"
    return f"{path.name} (not the official file; SHA-256 {digest[:8]}…)" if official else path.name
