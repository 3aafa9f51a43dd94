"""The chapters of an EPUB, in reading order."""

import re

from reader_core.errors import InputError
from reader_core.files.opening import decode
from reader_formats.archive import Archive, beside, value
from reader_formats.markup import write_xhtml
from reader_formats.paragraphs import Writer

_LOCKS = "META-INF/encryption.xml"
_STYLE_SHEET = re.compile(r"""<link\b[^<>]*?\bhref=["']([^"'<>]+\.css)["']""")


def write_epub(writer: Writer, content: bytes) -> None:
    archive = Archive(content)
    listing = value(archive.xml("META-INF/container.xml"), ".//rootfile", "full-path")
    book = archive.xml(listing)
    parts = {each.get("id"): beside(listing, each.get("href", "")) for each in book.iter("item")}
    locks = archive.xml(_LOCKS).iter("CipherReference") if _LOCKS in archive else ()
    locked = {beside("", each.get("URI", "")) for each in locks}  # fonts are, in any book
    for part in dict.fromkeys(parts.get(each.get("idref"), "") for each in book.iter("itemref")):
        if part in locked:
            raise InputError("it is locked by DRM")
        if part not in archive:
            writer.warnings.append(f"its chapter {part!r} is missing")
            continue
        html = decode(archive.read(part), part, is_html=True)[0]
        sheets = (beside(part, address) for address in _STYLE_SHEET.findall(html))
        css = b"".join(archive.read(each) for each in sheets if each in archive)
        unseen = "head > title { display: none }"
        write_xhtml(writer, f"{html}<style>{unseen} {css.decode(errors='replace')}</style>")
