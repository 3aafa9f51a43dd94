"""From a file to its paragraphs, by its format."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from carc_reader.documents.formats.epub import write_epub
from carc_reader.documents.formats.markdown import without_struck, write_markdown
from carc_reader.documents.formats.markup import from_xhtml, write_html
from carc_reader.documents.formats.paragraphs import Paragraph, Writer, require_length
from carc_reader.documents.formats.pdf import write_pdf
from carc_reader.documents.formats.plain import write_plain
from carc_reader.documents.formats.sheets import write_sheets
from carc_reader.documents.formats.slides import write_slides
from carc_reader.documents.formats.word import write_word
from reader_core.errors import InputError, naming, require_path
from reader_core.text.opening import decode, read_bytes

logger = logging.getLogger(__name__)

MOST_BYTES = 200 * 10**6
STANDARD_INPUT = Path("-")


class Format(NamedTuple):
    name: str
    write: Callable[[Writer, Any], None]  # takes the file's text if it is text, and else its bytes
    unit: str


class Extracted(NamedTuple):
    paragraphs: list[Paragraph]
    warnings: list[str]  # what could not be read, without the file's name
    unit: str  # what the paragraphs' places count: "page", "line" or "paragraph"


_TEXT = Format("text", write_plain, "line")
_MARKDOWN = Format("Markdown", write_markdown, "line")
_HTML = Format("HTML", write_html, "line")
_PDF = Format("PDF", write_pdf, "page")

FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".rst"), _TEXT),
    **dict.fromkeys((".md", ".markdown"), _MARKDOWN),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _HTML),
    ".pdf": _PDF,
    ".epub": Format("EPUB", write_epub, "paragraph"),
    **dict.fromkeys((".docx", ".docm"), Format("Word file", write_word, "paragraph")),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx"), Format("slide deck", write_slides, "page")),
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), Format("workbook", write_sheets, "line")
    ),
}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def extract(path: Path) -> Extracted:
    """Raises an InputError with the cause if the file can't be read at all, or has no text."""
    return _extracted(*_open(path))


def read_paragraphs(path: Path) -> tuple[list[Paragraph], str]:
    paragraphs, _, unit = extract(path)
    return paragraphs, unit


def read_text(path: str | Path) -> str:
    """A file as one context. Plain text and Markdown keep their offsets, so that answers point
    into them. Other formats give their paragraphs, with an empty line between."""
    with naming(path := require_path(path, "file")):
        content, format = _open(path)
        if format in (_TEXT, _MARKDOWN):
            return content if format is _TEXT else without_struck(content)
        paragraphs, warnings, _ = _extracted(content, format)
    for warning in warnings:
        logger.warning("%s: %s", path, warning)
    return "\n\n".join(each.text for each in paragraphs)


def _open(path: Path) -> tuple[Any, Format]:
    if path != STANDARD_INPUT:
        content = read_bytes(path, MOST_BYTES)
    elif len(content := sys.stdin.buffer.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise InputError(f"over the limit of {MOST_BYTES / 1e6:.0f} MB")
    suffix = suffix_of(path)
    format = _PDF if content.startswith(b"%PDF") else FORMATS.get(suffix, _TEXT)
    if format not in (_TEXT, _MARKDOWN, _HTML):
        return content, format
    text = decode(content, path, is_html=format is _HTML)[0]
    if format is not _HTML:
        require_length(len(text))
    return from_xhtml(text) if suffix == ".xhtml" else text, format


def _extracted(content: str | bytes, format: Format) -> Extracted:
    writer = Writer()
    try:
        format.write(writer, content)
    except (InputError, ImportError):
        raise
    except Exception as error:  # a parser that meets damage may raise anything
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"it is damaged, or no {format.name} ({cause})") from error
    if not (paragraphs := writer.paragraphs):
        raise InputError("; ".join(writer.warnings) or "it has no text")
    if format.unit == "paragraph":  # such a file has no fixed pages or lines
        paragraphs = [each._replace(places=[(0, n)]) for n, each in enumerate(paragraphs, start=1)]
    return Extracted(paragraphs, writer.warnings, format.unit)
