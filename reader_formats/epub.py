"""The chapters of an EPUB, in reading order."""

import functools
import re
from collections.abc import Iterator

from reader_core.errors import InputError
from reader_core.files.opening import decode
from reader_formats.archive import Archive, beside, value
from reader_formats.markup import write_xhtml
from reader_formats.paragraphs import Writer

_LOCKS = "META-INF/encryption.xml"
_IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"'();]+)["')\s]*(?:all|screen)?\s*;""")
_TITLE = "head > title { display: none }"  # which a book does not show


def write_epub(writer: Writer, content: bytes) -> None:
    archive = Archive(content)
    listing = value(archive.xml("META-INF/container.xml"), ".//rootfile", "full-path")
    book = archive.xml(listing)
    parts = {item.get("id"): beside(listing, item.get("href", "")) for item in book.iter("item")}
    locks = archive.xml(_LOCKS).iter("CipherReference") if _LOCKS in archive else ()
    locked = {beside("", lock.get("URI", "")) for lock in locks}  # fonts are, in any book
    text_of = functools.cache(lambda part: archive.read(part).decode("utf-8-sig", "replace"))
    imports_of = functools.cache(_IMPORT.findall)

    def sheets_of(css: str, part: str, opened: set[str]) -> Iterator[str]:
        for sheet in (beside(part, address) for address in imports_of(css)):
            if sheet in archive and sheet not in opened:
                opened.add(sheet)
                yield from sheets_of(text_of(sheet), sheet, opened)
        yield css

    for part in dict.fromkeys(parts.get(item.get("idref"), "") for item in book.iter("itemref")):
        if part in locked:
            raise InputError("it is locked by DRM")
        if part not in archive:
            writer.warnings.append(f"its chapter {part!r} is missing")
            continue
        html = decode(archive.read(part), part, is_html=True)[0]
        sheets = functools.partial(sheets_of, part=part, opened=set())
        write_xhtml(writer, f"{html}<style>{_TITLE}</style>", sheets)
