"""From a path to its text, for every reader: gzipped or not, and in whichever encoding."""

import codecs
import contextlib
import gzip
import io
import logging
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from reader_core.errors import InputError

logger = logging.getLogger(__name__)

LONGEST_TEXT = 20_000_000  # characters
LONGEST_LINE = 10_000_000

_DAMAGE = EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile
_FOREIGN: dict[
    bytes | tuple[bytes, ...], tuple[str, str]
] = {  # by how they begin: what they are, and the way out
    b"PAR1": (
        "a Parquet file",
        "convert it with pandas.read_parquet(FILE).to_json(NEW, orient='records', lines=True)",
    ),
    (b"ARROW1\0", b"\xff\xff\xff\xff"): (
        "an Arrow file",
        "convert it with datasets.Dataset.from_file(FILE).to_json(NEW)",
    ),
    b"%PDF": ("a PDF", "save it as text"),
    b"%!PS": ("PostScript", "convert it to a PDF"),
    b"PK\x03\x04": ("a zip or Office file", "unpack it, or give it its format's suffix"),
    b"\xd0\xcf\x11\xe0": ("an old Office file", "save it as .docx, .pptx or .xlsx"),
    b"{\\rtf": ("an RTF file", "save it as .docx or plain text"),
}
_MARKS = {  # of byte order; UTF-32's begins with UTF-16's
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
_XML_DECLARATION = re.compile(rb"\A\s*<\?xml[^>]*encoding")
_BINARY = "binary data, or UTF-16 with no byte-order mark; save it as UTF-8 text"
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_STRAYS = "reader_core.strays"  # the name of a handler of decoding errors
_SAMPLE_BYTES = 2**16
_WHOLE_CHARACTERS = re.compile(rb"(?:..)*.[\0-\x7f]", re.DOTALL)  # in UTF-8 and UTF-16 alike


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The file's bytes as a stream, unpacked if they are gzipped."""
    with path.open("rb") as file, unpacking():
        yield gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file


@contextlib.contextmanager
def unpacking() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"the archive is cut short or damaged ({error})") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """`limit` counts unpacked bytes."""
    content, too_large = io.BytesIO(), path.stat().st_size > limit
    with opened(path) as file:
        while not too_large and content.write(file.read(2**20)):
            too_large = content.tell() > limit
    if too_large:
        raise InputError(f"over the limit of {limit / 1e6:,.0f} MB; split the file")
    return content.getvalue()


def decode(content: bytes, name: object, is_html: bool = False) -> tuple[str, str]:
    """The text, with its line ends as they are, and its encoding."""
    for signature, (kind, advice) in _FOREIGN.items():
        if content.startswith(signature):
            raise InputError(f"this is {kind}, not text; {advice}")
    try:
        text, encoding = content.decode(), "utf-8"
    except UnicodeDecodeError as error:
        text, encoding = _not_quite_utf8(content, error.start, name, is_html)
    if "\0" in text or encoding != "utf-8":
        sample = text[:_SAMPLE_BYTES]
        if len(_CONTROL.findall(sample)) > 1 + len(sample) / 1000:
            raise InputError(_BINARY)
        text = text.replace("\0", "")
    if encoding != "utf-8" and not is_html:
        logger.warning("%s is not UTF-8, and is read as %s", name, encoding)
    return text.removeprefix("\ufeff"), encoding


def _not_quite_utf8(content: bytes, at: int, name: object, is_html: bool) -> tuple[str, str]:
    """A few stray bytes, of which the first is `at`, do not make it another encoding."""
    import turbohtml.detect  # most files never need it; it registers the whatwg-* codecs

    marked = next((_MARKS[marks] for marks in _MARKS if content.startswith(marks)), None)
    valid = content.decode(errors="ignore")
    accented = len(valid) - len(valid.encode("ascii", "ignore"))
    if len(content) - len(valid.encode()) <= max(accented, 1) and not marked:
        line = content.count(b"\n", 0, at) + 1
        logger.warning("%s, line %d: the byte 0x%02X is not UTF-8", name, line, content[at])
        return content.decode(errors=_STRAYS), "utf-8"
    if is_html and not marked:
        page = turbohtml.parse(_XML_DECLARATION.sub(b"<meta charset", content[:_SAMPLE_BYTES]))
        if page.encoding_confidence == "certain" and page.encoding != "UTF-8":
            return content.decode(f"whatwg-{page.encoding}"), str(page.encoding)
    # The detector is asked last, since it takes the £, ½ and ³ of English text for Polish letters.
    for encoding in [marked] if marked else ["windows-1252", None]:
        with contextlib.suppress(UnicodeDecodeError, LookupError):
            encoding = encoding or turbohtml.detect.detect(content).encoding or "utf-8"
            return content.decode(encoding), encoding
    raise InputError(_BINARY)


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """What a stray byte most often is: a character that was pasted in from an older file."""
    return error.object[error.start : error.end].decode("windows-1252", "ignore"), error.end


codecs.register_error(_STRAYS, _as_windows_1252)


def numbered_lines(file: IO[bytes], name: object) -> Iterator[tuple[int, str]]:
    """The lines of a stream, from 1, one at a time. Its beginning decides its encoding."""
    stream = io.BufferedReader(file, _SAMPLE_BYTES)  # type: ignore[type-var]
    sample = stream.peek()
    if whole := len(sample) == _SAMPLE_BYTES and _WHOLE_CHARACTERS.match(sample):
        sample = whole[0]
    encoding = decode(sample, name)[1]
    text, number = io.TextIOWrapper(stream, encoding, _STRAYS if encoding == "utf-8" else None), 0
    try:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), start=1):
            if len(line) == LONGEST_LINE:
                raise InputError(f"line {number} is over {LONGEST_LINE:,} characters long")
            yield number, line.removeprefix("\ufeff")  # joined files have one each
    except UnicodeDecodeError:
        raise InputError(
            f"after line {number}: not {text.encoding} text; save it as UTF-8"
        ) from None
