"""The zip of XML parts that Word files, slide decks and EPUBs are."""

import io
import posixpath
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from reader_core.errors import InputError

MOST_MARKUP_BYTES = 100 * 10**6

_MARKUP = ".xml", ".rels", ".html", ".xhtml", ".htm"
_MEDIA = ".jpg", ".jpeg", ".png", ".gif", ".webp", ".otf", ".ttf", ".mp3", ".m4a", ".mp4", ".m4v"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Link(NamedTuple):
    kind: str
    part: str


class Archive:
    """Pictures are never unpacked, so only the markup's size counts."""

    def __init__(self, content: bytes) -> None:
        if content.startswith(_COMPOUND_FILE):
            raise InputError("it has a password, or is in Office's old format")
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._parts = {
            each.filename.replace("\\", "/").lower(): each for each in self._zip.filelist
        }
        self._unpacked = 0
        _require_room(sum(x.file_size for name, x in self._parts.items() if name.endswith(_MARKUP)))

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._parts

    def markup_parts(self) -> list[str]:
        return [each.filename for name, each in self._parts.items() if name.endswith(_MARKUP)]

    def read(self, part: str) -> bytes:
        if not (entry := self._parts.get(part.lower())):
            raise ValueError(f"it has no {part}")
        if entry.flag_bits & 1:
            raise InputError("it has a password")
        self._unpacked += entry.file_size
        _require_room(self._unpacked)
        return self._zip.open(entry).read(entry.file_size)

    def xml(self, part: str) -> Element:
        return plain(fromstring(self.read(part)))

    def links(self, part: str) -> dict[str, Link]:
        """The parts that an Office part refers to, by id. One that is not there is left out."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            each.get("Id", ""): Link(posixpath.basename(each.get("Type", "")), target)
            for each in (self.xml(listing) if listing in self else ())
            if (target := beside(part, each.get("Target", ""))) in self
        }

    def main_part(self) -> str:
        if not (parts := parts_of(self.links(""), "officeDocument")):
            raise ValueError("it has no main part")
        return parts[0]


def zipped(folder: Path, files: list[Path]) -> bytes:
    """An archive that was kept unzipped, without its pictures, fonts and sound."""
    files = [file for file in files if file.suffix.lower() not in _MEDIA]
    _require_room(sum(file.stat().st_size for file in files))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for file in files:
            archive.writestr(
                str(file.relative_to(folder)).encode(errors="replace").decode(), file.read_bytes()
            )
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


def _require_room(size: int) -> None:
    if size > MOST_MARKUP_BYTES:
        raise InputError(f"over the limit of {MOST_MARKUP_BYTES / 1e6:.0f} MB of markup, unpacked")
