"""From a file to its paragraphs, by its format."""

import sys
from pathlib import Path

from carc_reader.documents.formats.markup import write_html, write_markdown
from carc_reader.documents.formats.paragraphs import Paragraph, Writer
from carc_reader.documents.formats.pdf import write_pdf
from carc_reader.documents.formats.plain import write_plain
from carc_reader.documents.formats.word import write_word
from reader_core.errors import InputError, naming, require_path
from reader_core.text.opening import LONGEST_TEXT, decode, read_bytes

MOST_BYTES = 200 * 10**6
STANDARD_INPUT = Path("-")

FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "word",
}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_paragraphs(path: Path) -> tuple[list[Paragraph], str]:
    """Also what their places count: "page", "line" or "paragraph"."""
    content, format = _open(path)
    unit = {"pdf": "page", "word": "paragraph"}.get(format, "line")
    return _paragraphs(content, format, path), unit


def read_text(path: str | Path) -> str:
    """A file as one context. Plain text and Markdown stay as they are, so that answers are offsets
    into them. Other formats give their paragraphs, with an empty line between."""
    with naming(path := require_path(path, "file")):
        content, format = _open(path)
        if format in ("text", "markdown"):
            return _decoded(content, path)
        return "\n\n".join(each.text for each in _paragraphs(content, format, path))


def _open(path: Path) -> tuple[bytes, str]:
    if path != STANDARD_INPUT:
        content = read_bytes(path, MOST_BYTES)
    elif len(content := sys.stdin.buffer.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise InputError(f"over the limit of {MOST_BYTES / 1e6:.0f} MB")
    return content, "pdf" if content.startswith(b"%PDF") else FORMATS.get(suffix_of(path), "text")


def _paragraphs(content: bytes, format: str, path: Path) -> list[Paragraph]:
    writer = Writer()
    if format in ("pdf", "word"):
        (write_pdf if format == "pdf" else write_word)(writer, content)
    elif format == "html":
        write_html(writer, decode(content, path, is_html=True)[0])
    else:
        (write_markdown if format == "markdown" else write_plain)(writer, _decoded(content, path))
    return writer.paragraphs


def _decoded(content: bytes, path: Path) -> str:
    if len(text := decode(content, path)[0]) > LONGEST_TEXT:
        raise InputError(f"over the limit of {LONGEST_TEXT:,} characters")
    return text
