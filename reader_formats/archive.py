"""The zip of XML parts that Office files, OpenDocument workbooks and EPUBs are."""

import io
import posixpath
import re
import zipfile
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from reader_core.errors import InputError

MOST_MARKUP_BYTES = 100 * 10**6
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how Office's old formats and its locked files begin

_MARKUP = re.compile(r"\.(?:xml|rels|x?html?)$|^xl/.*\.bin$")
_MEDIA = ".jpg", ".jpeg", ".png", ".gif", ".webp", ".otf", ".ttf", ".mp3", ".m4a", ".mp4", ".m4v"


class Link(NamedTuple):
    kind: str
    part: str


class Archive:
    """Pictures are never unpacked, so only the markup counts towards `most_bytes`."""

    def __init__(self, content: bytes, most_bytes: int | None = None) -> None:
        if content.startswith(COMPOUND_FILE):
            raise InputError("it has a password, or is in Office's old format")
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self.parts = {part.filename.replace("\\", "/").lower(): part for part in self._zip.filelist}
        self._unpacked, self._most_bytes = 0, most_bytes or MOST_MARKUP_BYTES
        sizes = (part.file_size for name, part in self.parts.items() if _MARKUP.search(name))
        _require_room(sum(sizes), self._most_bytes)

    def __contains__(self, part: str) -> bool:
        return part.lower() in self.parts

    def open(self, part: str) -> IO[bytes]:
        if not (entry := self.parts.get(part.lower())):
            raise ValueError(f"it has no {part}")
        if entry.flag_bits & 1:
            raise InputError("it has a password")
        return self._zip.open(entry)

    def read(self, part: str) -> bytes:
        """A part counts each time that it is read, whatever its name."""
        file, size = self.open(part), self.parts[part.lower()].file_size
        self._unpacked += size
        _require_room(self._unpacked, self._most_bytes)
        return file.read(size)

    def xml(self, part: str) -> Element:
        return plain(fromstring(self.read(part)))

    def links(self, part: str) -> dict[str, Link]:
        """The parts that an Office part refers to, by id. One that is not there is left out."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Id", ""): Link(posixpath.basename(link.get("Type", "")), target)
            for link in (self.xml(listing) if listing in self else ())
            if (target := beside(part, link.get("Target", ""))) in self
        }

    def main_part(self) -> str:
        if not (parts := parts_of(self.links(""), "officeDocument")):
            raise ValueError("it has no main part")
        return parts[0]


def zipped(folder: Path, files: list[Path]) -> bytes:
    """An archive that was kept unzipped, without its pictures, fonts and sound."""
    files = [file for file in files if file.suffix.lower() not in _MEDIA]
    _require_room(sum(file.stat().st_size for file in files), MOST_MARKUP_BYTES)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for file in files:
            name = str(file.relative_to(folder)).encode(errors="replace").decode()
            archive.writestr(name, file.read_bytes())
    return content.getvalue()


def plain(root: Element) -> Element:
    """Without namespaces, which are all that a strict Office file differs in.
    Of `id` and `r:id`, the second stays."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.attrib:
            element.attrib = {name.rpartition("}")[2]: x for name, x in sorted(element.items())}
    return root


def parts_of(links: dict[str, Link], *kinds: str) -> list[str]:
    return [link.part for kind in kinds for link in links.values() if link.kind == kind]


def beside(part: str, address: str) -> str:
    """The part that an address in another one means."""
    path = posixpath.join(posixpath.dirname(part), unquote(address.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def value(element: Element | None, path: str, name: str = "val") -> str:
    """An attribute of a child, or "" if either is missing."""
    child = None if element is None else element.find(path)
    return "" if child is None else child.get(name, "")


def _require_room(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(f"over the limit of {most_bytes / 1e6:,.0f} MB of markup, unpacked")
