"""Fetching a published file once, and checking that it is the right one."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pooch

from reader_core.errors import InputError
from reader_core.files import file_digest


@dataclass(frozen=True)
class Download:
    """A file that is published at `url` and kept under `name`."""

    name: str
    url: str
    sha256: str


def fetch(download: Download, folder: str | Path) -> Path:
    """The path of the checked file in `folder`. One that is already there is never replaced."""
    path = Path(folder) / download.name
    try:
        if not path.exists():
            _retrieve(download, path)
            return path
        if file_digest(path) == download.sha256:
            return path
        problem = "is already there, but its SHA-256 is wrong"
    except OSError as error:  # network errors too: those of `requests` derive from it
        problem = f"could not be fetched ({_cause(error)})"
    except ValueError:
        problem = "arrived with the wrong SHA-256 and was discarded"
    raise InputError(f"{download.name} {problem}; get it from {download.url} and put it at {path}")


def _retrieve(download: Download, path: Path) -> None:
    pooch.retrieve(
        download.url,
        known_hash=f"sha256:{download.sha256}",
        fname=path.name,
        path=path.parent,
        downloader=pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20),
    )


def _cause(error: BaseException) -> str:
    """The innermost error's words; `requests` wraps them in several lines' worth of others."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return " ".join(str(getattr(error, "strerror", None) or error).split())
