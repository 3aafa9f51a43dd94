"""The paragraphs of a Word file's body, with its tables, text boxes and tracked insertions."""

import io
import zipfile
from typing import Any

from carc_reader.documents.formats.paragraphs import BETWEEN_CELLS, Writer
from reader_core.errors import InputError

MOST_UNPACKED_BYTES = 500 * 10**6
MOST_XML_BYTES = 100 * 10**6

_CHARACTERS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_UNREAD = "Fallback", "moveFrom", "del"  # second copies of text, and deleted text


def write_word(writer: Writer, content: bytes) -> None:
    """A Word file has no fixed pages or lines, so its places count paragraphs."""
    import docx
    from lxml import etree

    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it has a password, or is in Word's old format")
    try:
        _refuse_if_too_large(zipfile.ZipFile(io.BytesIO(content)).infolist())
        document = docx.Document(io.BytesIO(content))
        headings = {
            style.style_id
            for style in document.styles
            if (style.name or "").lower().startswith(("heading", "title"))
        }
        walk = etree.iterwalk(document.element.body, events=("start", "end"))
    except InputError:
        raise
    except Exception as error:  # those of zip, zlib, lxml and docx have no narrower base
        raise InputError(f"it is damaged, or no Word file ({type(error).__name__})") from error

    for event, element in walk:
        tag = element.tag.rpartition("}")[2]
        if event == "end":
            if tag == "tr" or (tag == "p" and not _is_whole_cell(element)):
                writer.end(is_heading=tag == "p" and getattr(element, "style", "") in headings)
        elif tag in _UNREAD:
            walk.skip_subtree()
        elif tag == "tc":
            writer.separate(BETWEEN_CELLS)
        elif tag == "t" or tag in _CHARACTERS:
            writer.add(_CHARACTERS.get(tag) or element.text or "", len(writer.paragraphs) + 1)


def _is_whole_cell(paragraph: Any) -> bool:
    parent = paragraph.getparent()
    return parent.tag.endswith("}tc") and len(parent.findall(paragraph.tag)) == 1


def _refuse_if_too_large(parts: list[zipfile.ZipInfo]) -> None:
    xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    if xml > MOST_XML_BYTES or sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
        raise InputError(
            f"over the limit of {MOST_UNPACKED_BYTES / 1e6:.0f} MB once unpacked, "
            f"or of {MOST_XML_BYTES / 1e6:.0f} MB of XML"
        )
