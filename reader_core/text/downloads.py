"""Fetching a published file once, across dropped connections, and checking that it is right."""

import logging
import time
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import filelock
import requests
from rich.console import Console
from rich.progress import Progress

from reader_core.errors import InputError
from reader_core.files import file_digest

logger = logging.getLogger(__name__)

PAUSES = (1, 2, 5, 15, 30)  # seconds before each new try, while the tries bring nothing new


@dataclass(frozen=True)
class Download:
    """A file that is published at `url` and kept under `name`."""

    name: str
    url: str
    sha256: str


def fetch(download: Download, folder: str | Path) -> Path:
    """The path of the checked file in `folder`. One that is already there is never replaced."""
    path = Path(folder) / download.name
    part = path.with_name(f"{path.name}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):  # a sweep's jobs share it
            if path.exists():
                if file_digest(path) == download.sha256:
                    return path
                problem = "is already there, but its SHA-256 is wrong"
            else:
                _complete(part, download.url)
                if file_digest(part) == download.sha256:
                    return part.replace(path)
                part.unlink()
                problem = "arrived with the wrong SHA-256 and was discarded"
    except OSError as error:  # network errors too: those of `requests` derive from it
        problem = f"could not be fetched ({_cause(error)})"
        if size := _size(part):
            problem += f", and the same command goes on from its first {size:,} bytes"
    raise InputError(f"{download.name} {problem}; get it from {download.url} and put it at {path}")


def _complete(part: Path, url: str) -> None:
    pauses, furthest = list(PAUSES), _size(part)
    while True:
        try:
            return _append_the_rest(part, url)
        except requests.RequestException as error:
            if _size(part) > furthest:
                pauses, furthest = list(PAUSES), _size(part)
            if not furthest or not pauses:  # with nothing at all, the machine is likely offline
                raise
            logger.warning("The download stopped (%s). Trying again", _cause(error))
            time.sleep(pauses.pop(0))


def _append_the_rest(part: Path, url: str) -> None:
    headers = {"Range": f"bytes={_size(part)}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and _size(part):
            return  # there is no rest
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        console = Console(stderr=True)
        bar = Progress(console=console, disable=not console.is_terminal)
        with part.open("ab" if resumed else "wb") as file, bar:
            rest = int(response.headers.get("Content-Length", 0))
            task = bar.add_task(part.stem, total=rest and file.tell() + rest, completed=file.tell())
            for chunk in response.iter_content(2**16):
                bar.advance(task, file.write(chunk))


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _cause(error: BaseException) -> str:
    """The innermost error's words; `requests` wraps them in several lines' worth of others."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return " ".join(str(getattr(error, "strerror", None) or error).split())
