"""From a file to its paragraphs, by its format."""

import logging
import sys
from pathlib import Path
from typing import NamedTuple

from carc_reader.documents.formats.markup import write_html, write_markdown
from carc_reader.documents.formats.paragraphs import Paragraph, Writer
from carc_reader.documents.formats.pdf import write_pdf
from carc_reader.documents.formats.plain import write_plain
from carc_reader.documents.formats.word import write_word
from reader_core.errors import InputError, naming, require_path
from reader_core.text.opening import LONGEST_TEXT, decode, read_bytes

logger = logging.getLogger(__name__)

MOST_BYTES = 200 * 10**6
STANDARD_INPUT = Path("-")

FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "word",
}


class Extracted(NamedTuple):
    paragraphs: list[Paragraph]
    warnings: list[str]  # what could not be read, without the file's name
    unit: str  # what the paragraphs' places count: "page", "line" or "paragraph"


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def extract(path: Path) -> Extracted:
    """Raises an InputError with the cause if the file can't be read at all."""
    return _extracted(*_open(path), path)


def read_paragraphs(path: Path) -> tuple[list[Paragraph], str]:
    paragraphs, _, unit = extract(path)
    return paragraphs, unit


def read_text(path: str | Path) -> str:
    """A file as one context. Plain text and Markdown stay as they are, so that answers are offsets
    into them. Other formats give their paragraphs, with an empty line between."""
    with naming(path := require_path(path, "file")):
        content, format = _open(path)
        if format in ("text", "markdown"):
            return _decoded(content, path)
        paragraphs, warnings, _ = _extracted(content, format, path)
    for warning in warnings:
        logger.warning("%s: %s", path, warning)
    return "\n\n".join(each.text for each in paragraphs)


def _open(path: Path) -> tuple[bytes, str]:
    if path != STANDARD_INPUT:
        content = read_bytes(path, MOST_BYTES)
    elif len(content := sys.stdin.buffer.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise InputError(f"over the limit of {MOST_BYTES / 1e6:.0f} MB")
    return content, "pdf" if content.startswith(b"%PDF") else FORMATS.get(suffix_of(path), "text")


def _extracted(content: bytes, format: str, path: Path) -> Extracted:
    writer = Writer()
    if format in ("pdf", "word"):
        (write_pdf if format == "pdf" else write_word)(writer, content)
    elif format == "html":
        write_html(writer, decode(content, path, is_html=True)[0])
    else:
        (write_markdown if format == "markdown" else write_plain)(writer, _decoded(content, path))
    unit = {"pdf": "page", "word": "paragraph"}.get(format, "line")
    return Extracted(writer.paragraphs, writer.warnings, unit)


def _decoded(content: bytes, path: Path) -> str:
    if len(text := decode(content, path)[0]) > LONGEST_TEXT:
        raise InputError(f"over the limit of {LONGEST_TEXT:,} characters")
    return text
