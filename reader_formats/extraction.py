"""From a file to its paragraphs, by its format."""

import logging
import pkgutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

from reader_core.errors import InputError, naming, require_path
from reader_core.files.opening import decode, read_bytes
from reader_formats.paragraphs import Paragraph, Writer, require_length

logger = logging.getLogger(__name__)

MOST_BYTES = 200 * 10**6
STANDARD_INPUT = Path("-")


class Format(NamedTuple):
    name: str
    write: str  # a function of a Writer and the file's text or bytes; imported when it is needed
    unit: str


class Extracted(NamedTuple):
    paragraphs: list[Paragraph]
    warnings: list[str]  # what could not be read, without the file's name
    unit: str  # what the paragraphs' places count: "page", "line" or "paragraph"


_TEXT = Format("text", "plain:write_plain", "line")
_MARKDOWN = Format("Markdown", "markdown:write_markdown", "line")
_HTML = Format("HTML", "markup:write_html", "line")
_XHTML = Format("XHTML", "markup:write_xhtml", "line")
_PDF = Format("PDF", "pdf.writing:write_pdf", "page")
_WORD = Format("Word file", "word:write_word", "paragraph")
_SLIDES = Format("slide deck", "slides:write_slides", "page")
_SHEETS = Format("workbook", "sheets:write_sheets", "line")

FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".rst"), _TEXT),
    **dict.fromkeys((".md", ".markdown"), _MARKDOWN),
    **dict.fromkeys((".html", ".htm"), _HTML),
    ".xhtml": _XHTML,
    ".pdf": _PDF,
    ".epub": Format("EPUB", "epub:write_epub", "paragraph"),
    **dict.fromkeys((".docx", ".docm"), _WORD),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx"), _SLIDES),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _SHEETS),
}
# Some of these are markup, which would pass for text.
_NOT_READ = ".doc", ".ppt", ".rtf", ".odt", ".odp", ".fodt", ".fodp", ".fods", ".mht", ".mhtml"


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_of_book(path: Path) -> list[Path]:
    """The files of an EPUB that is kept unzipped, as Apple Books does. None for any other path."""
    is_book = suffix_of(path) == ".epub" and (path / "META-INF" / "container.xml").is_file()
    return sorted(filter(Path.is_file, path.rglob("*"))) if is_book else []


def extract(path: Path) -> Extracted:
    """Raises an InputError with the cause if the file can't be read at all, or has no text."""
    return _extracted(*_open(path))


def read_text(path: str | Path) -> str:
    """A file as one context. Plain text and Markdown keep their offsets, so that answers point
    into them. Other formats give their paragraphs, with an empty line between."""
    with naming(path := require_path(path, "file")):
        content, format = _open(path)
        if format is _TEXT:
            return content
        if format is _MARKDOWN:
            return _imported("markdown:without_unseen")(content)
        paragraphs, warnings, _ = _extracted(content, format)
    for warning in warnings:
        logger.warning("%s: %s", path, warning)
    return "\n\n".join(paragraph.text for paragraph in paragraphs)


def _open(path: Path) -> tuple[Any, Format]:
    if (suffix := suffix_of(path)) in _NOT_READ:
        raise InputError(f"{suffix} files are not read; save it as .docx, .pptx, .pdf or text")
    if files := files_of_book(path):
        content = _imported("archive:zipped")(path, files)
    elif path != STANDARD_INPUT:
        content = read_bytes(path, MOST_BYTES)
    elif sys.stdin is None:
        raise InputError("standard input is closed")
    elif len(content := sys.stdin.buffer.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise InputError(f"over the limit of {MOST_BYTES / 1e6:.0f} MB")
    format = _PDF if content.startswith(b"%PDF") else FORMATS.get(suffix, _TEXT)
    if format in (_HTML, _XHTML):
        return decode(content, path, is_html=True)[0], format
    if format in (_TEXT, _MARKDOWN):
        require_length(len(text := decode(content, path)[0]))
        return text, format
    return content, format


def _imported(function: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{function}")


def _extracted(content: str | bytes, format: Format) -> Extracted:
    writer, write = Writer(), _imported(format.write)
    try:
        write(writer, content)
    except InputError:
        raise
    except Exception as error:  # a parser that meets damage may raise anything
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"it is damaged, or no {format.name} ({cause})") from error
    if not (paragraphs := writer.paragraphs):
        raise InputError("; ".join(writer.warnings) or "it has no text")
    if format.unit == "paragraph":  # such a file has no fixed pages or lines
        paragraphs = [part._replace(places=[(0, n)]) for n, part in enumerate(paragraphs, start=1)]
    return Extracted(paragraphs, writer.warnings, format.unit)
