"""Fetching a published file once, across dropped connections, and checking that it is right."""

import itertools
import logging
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import filelock
import requests
import urllib3
from rich.console import Console
from rich.progress import Progress

from reader_core.errors import InputError
from reader_core.files.digests import file_digest

logger = logging.getLogger(__name__)

PAUSES = (1, 2, 5, 15, 30)  # seconds before each new try, while the tries bring nothing new
LONGEST_WAIT = 600  # seconds, when a server asks for one

_CHUNK_BYTES = 2**16
_RANGE = re.compile(r"bytes (\d+)-\d+/(\d*)")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<")


class _WrongReplyError(requests.RequestException):
    """Something answered, but with nothing that adds to the file."""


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
                if _complete(part, download):
                    return part.replace(path)
                part.unlink()
                problem = "arrived with the wrong SHA-256 and was discarded"
    except OSError as error:  # network errors too: those of `requests` derive from it
        problem = f"could not be fetched ({_cause(error)})"
        if size := _size(part):
            problem += f", and the same command goes on from its first {size:,} bytes"
    raise InputError(f"{download.name} {problem}; get it from {download.url} and put it at {path}")


def _complete(part: Path, download: Download) -> bool:
    """Ask for the rest until the server has no more. Whether the file is then right."""
    pauses, furthest = list(PAUSES), _size(part)
    console = Console(stderr=True)
    with Progress(console=console, disable=not console.is_terminal) as bar:
        bar.add_task(download.name, total=None)
        while True:
            try:
                before, total = _size(part), _append_the_rest(part, download.url, bar)
                if _size(part) >= (total or 0):
                    is_right = file_digest(part) == download.sha256
                    if is_right or total is not None:
                        return is_right
                if _size(part) <= before:
                    raise _WrongReplyError("the server sends nothing new")
            except requests.RequestException as error:
                if _size(part) > furthest:
                    pauses, furthest = list(PAUSES), _size(part)
                if not pauses or not (furthest or _is_passing(error)):
                    raise
                if (pause := max(pauses.pop(0), _retry_after(error))) > LONGEST_WAIT:
                    raise OSError(f"the server asks to wait {pause / 60:,.0f} minutes") from None
                logger.warning(
                    "The download stopped (%s). Trying again in %.0f s", _cause(error), pause
                )
                time.sleep(pause)


def _is_passing(error: requests.RequestException) -> bool:
    """Unlike a wrong address, or a machine that is offline."""
    status = 0 if error.response is None else error.response.status_code
    is_busy = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
    return is_busy or isinstance(error, _WrongReplyError | requests.exceptions.ChunkedEncodingError)


def _retry_after(error: requests.RequestException) -> float:
    asked = "0" if error.response is None else error.response.headers.get("Retry-After", "0")
    try:
        return urllib3.Retry().parse_retry_after(asked)
    except urllib3.exceptions.InvalidHeader:
        return 0


def _append_the_rest(part: Path, url: str, bar: Progress) -> int | None:
    """Returns the whole file's size if the server says it: a reply may hold only a piece."""
    had = _size(part)
    headers = {"Range": f"bytes={had}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and had:
            return had  # there is no rest
        response.raise_for_status()
        if is_whole := response.status_code != HTTPStatus.PARTIAL_CONTENT:
            first, size = 0, response.headers.get("Content-Length", "")
            chunks = _unless_a_page(response, part)
        else:
            match = _RANGE.match(response.headers.get("Content-Range", ""))
            first, size = (int(match[1]), match[2]) if match else (had, "")
            chunks = response.iter_content(_CHUNK_BYTES)
        if first > had:
            raise _WrongReplyError("the server sends another piece than was asked for")
        total = int(size) if size.isdigit() else None
        # Not emptied first: if the reply starts again from 0 and breaks off, nothing is lost.
        with part.open("rb+" if part.exists() else "wb") as file:
            file.seek(first)
            for chunk in chunks:
                file.write(chunk)
                bar.update(bar.task_ids[0], total=total, completed=file.tell())
            # With no size given, a whole reply that ends where the last one did is all there is.
            return file.truncate() if is_whole and (total or file.tell() == had) else total


def _unless_a_page(response: requests.Response, part: Path) -> Iterator[bytes]:
    """A network that wants a sign-in answers every request with a page of its own."""
    chunks, head = response.iter_content(_CHUNK_BYTES), b""
    while len(head) < _CHUNK_BYTES and (chunk := next(chunks, b"")):
        head += chunk
    is_short = len(head) < _CHUNK_BYTES
    is_html = "html" in response.headers.get("Content-Type", "")
    is_page = _MARKUP.match(head) or (is_html and (is_short or _differs(part, head)))
    if not head or is_page or (is_short and len(head) < _size(part)):
        raise _WrongReplyError("a web page came in its place: does this network want a sign-in?")
    return itertools.chain([head], chunks)


def _differs(part: Path, head: bytes) -> bool:
    """Whether a reply begins otherwise than what has already arrived."""
    if not part.exists():
        return False
    with part.open("rb") as file:
        return not head.startswith(file.read(len(head)))


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _cause(error: BaseException) -> str:
    """The innermost error's words; `requests` wraps them in several lines' worth of others."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return " ".join(str(getattr(error, "strerror", None) or error).split())
