"""From a path to the text in it, and from an error to the place that caused it."""

import contextlib
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from reader_core.errors import InputError

MAX_BYTES = 8 * 10**9  # after decompression; SQuAD's training set has 30 MB

_GZIP_SIGNATURE = b"\x1f\x8b"
_FOREIGN_SIGNATURES = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV UTF-8, or unpack it",
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file; save it as CSV UTF-8",
    b"PAR1": "a Parquet file; export it as JSON Lines",
    b"%PDF": "a PDF; questions come in JSON, JSON Lines, CSV or TSV",
}


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


@contextlib.contextmanager
def placing(place: str) -> Iterator[None]:
    """Put a place in the file in front of whatever is wrong there."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, gzipped or not, with its line ends as they are."""
    content = _read_bytes(path)
    for signature, description in _FOREIGN_SIGNATURES.items():
        if content.startswith(signature):
            raise InputError(f"this is {description}")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            raise InputError("the file ends inside a character: it is cut short") from None
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text[:100]:
        raise InputError("binary data or UTF-16, not UTF-8 text; save the file as UTF-8")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def _read_bytes(path: Path) -> bytearray:
    _check_size(path.stat().st_size)
    content = bytearray()
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_SIGNATURE) else file
        try:
            while block := stream.read(2**20):
                content += block
                _check_size(len(content))
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError("the gzip data is cut short or damaged") from None
    return content


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"over the limit of {MAX_BYTES / 1e9:g} GB of text; split the file")
