"""The sheets of an `.xlsx` workbook (ECMA-376 part 1, 18), strict or not.

openpyxl refuses a whole file for an oddity in its fonts, margins or views. So this reads the parts
that bear on the text, and no others.
"""

import datetime
import functools
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from reader_formats.workbooks.cell_formats import BUILT_IN
from reader_formats.workbooks.sheet import UNSAVED, Purpose, Runs, Sheet, Style

_YES = "1", "true"
_ESCAPED = re.compile(r"_x(00[0-9A-F]{2})_")
_NUMBER = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*")
_DAY_ZERO = datetime.datetime(1899, 12, 30)


class Workbook:
    """`parts` has the archive's entries by their lower-cased names."""

    def __init__(self, archive: zipfile.ZipFile, parts: dict[str, zipfile.ZipInfo]) -> None:
        self._archive, self._parts = archive, parts
        book = etree.parse(archive.open(parts["xl/workbook.xml"]))
        self._listed, self._styles = book.findall("{*}sheets/*"), self._read_styles()
        self._from_1904 = any(x.get("date1904") in _YES for x in book.iter("{*}workbookPr"))
        self._is_stale = any(x.get("fullCalcOnLoad") in _YES for x in book.iter("{*}calcPr"))

    def visible_sheets(self, purpose: Purpose) -> Iterator[Sheet]:
        links = self._links("xl/workbook.xml")
        names = {
            links[link]: node.get("name", "")
            for node in self._listed
            for attribute, link in node.items()
            if attribute.endswith("}id") and node.get("state", "visible") == "visible"
        }
        cells = 0
        for file in (self._archive.open(self._parts[part]) for part in names):
            while xml := file.read(2**20):  # counting takes a hundredth of the time of parsing
                purpose.require_room(cells := cells + xml.count(b"</v>") + xml.count(b"</is>"))
        self._strings = list(map(_text, self._elements("xl/sharedstrings.xml", "si")))
        for part, name in names.items():
            sheet = Sheet(name, purpose, self._from_1904)
            for source in (part, *self._links(part, "/table").values()):  # a table has its filter
                self._fill(sheet, source)
            for drawing in self._links(part, "/drawing").values():
                sheet.boxes += self._boxes(sheet, drawing)
            yield sheet

    def _read_styles(self) -> dict[str, Style]:
        """By their numbers, as cells spell them."""
        codes, fonts, styles = dict(BUILT_IN), dict[int, Style](), {}
        for node in self._elements("xl/styles.xml", "numFmts", "fonts", "cellXfs"):
            for entry in node.iterchildren("{*}numFmt"):
                codes[int(entry.get("numFmtId"))] = entry.get("formatCode", "General")
            fonts.update(enumerate(map(_font, node.iterchildren("{*}font"))))
            for number, style in enumerate(node.iterchildren("{*}xf")):
                code = codes.get(int(style.get("numFmtId", 0)), "General")
                font = fonts.get(int(style.get("fontId", 0)), Style())
                styles[str(number)] = font._replace(code=code)
        return styles

    def _fill(self, sheet: Sheet, part: str) -> None:
        row = 0
        for node in self._elements(part, "col", "row", "mergeCell", "autoFilter"):
            is_hidden, is_grouped = node.get("hidden") in _YES, node.get("outlineLevel", "0") != "0"
            match node.tag.rpartition("}")[2]:
                case "col" if is_hidden:
                    sheet.hide("column", int(node.get("min")), int(node.get("max")), is_grouped)
                case "row":
                    row, column = int(node.get("r", row + 1)), 0
                    if is_hidden:
                        sheet.hide("row", row, row, is_grouped)
                    for cell in node.iterchildren("{*}c"):
                        column = _column(cell.get("r", "").rstrip("0123456789")) or column + 1
                        if len(cell):
                            self._put(sheet, row, column, cell)
                case "mergeCell":
                    corners = re.findall(r"([A-Z]+)\$?(\d+)", node.get("ref"))
                    (left, top), (right, bottom) = corners[0], corners[-1]
                    sheet.merged.append((int(top), int(bottom), _column(left), _column(right)))
                case "autoFilter" if node.find("{*}filterColumn/*") is not None:
                    sheet.lift_filter()

    def _put(self, sheet: Sheet, row: int, column: int, cell: Any) -> None:
        kind, children = cell.get("t", "n"), {x.tag.rpartition("}")[2]: x for x in cell}
        value: Any = (children["v"].text or "") if "v" in children else ""
        # A program that writes formulas and can't calculate them leaves nothing, or a zero.
        is_stand_in = value == "0" and self._is_stale
        if "f" in children and kind == "n" and (is_stand_in or not value):
            sheet.doubts.setdefault(UNSAVED, row)
            return
        if "is" in children:
            value = _text(children["is"])
        elif kind == "s" and value:
            value = self._strings[int(value)]
        elif kind == "b" and value:
            value = value in _YES
        elif kind == "d" and value:
            value = _days(value) - 1462 * self._from_1904
        else:  # or a formula's text, or an error such as #N/A
            value = float(value) if kind == "n" and _NUMBER.fullmatch(value) else _unescaped(value)
        sheet.put(row, column, value, self._styles.get(cell.get("s", "0")) or Style())

    def _boxes(self, sheet: Sheet, drawing: str) -> Iterator[tuple[int, str]]:
        for anchor in self._elements(drawing, "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"):
            row = int(anchor.findtext("{*}from/{*}row", 0)) + 1
            etree.strip_elements(anchor, "{*}Fallback")
            for shape in anchor.iter("{*}sp"):
                if shape.find("*/{*}cNvPr").get("hidden") not in _YES:
                    yield from ((row, sheet.spelled(map(_drawn, p))) for p in shape.iter("{*}p"))

    def _links(self, part: str, kind: str = "") -> dict[str, str]:
        """The parts of a kind that `part` refers to, by the ids of its links."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id"): posixpath.normpath(target)[1:].lower()
            for link in self._elements(f"{folder}/_rels/{name}.rels", "Relationship")
            if link.get("Type", "").endswith(kind)
            and (target := posixpath.join(f"/{folder}", link.get("Target", "")))
        }

    def _elements(self, part: str, *tags: str) -> Iterator[Any]:
        """One at a time, each emptied after its turn. A missing part has none."""
        if part in self._parts:
            wanted = [f"{{*}}{tag}" for tag in tags]
            with self._archive.open(self._parts[part]) as file:
                for _, node in etree.iterparse(file, tag=wanted, resolve_entities=False):
                    yield node
                    node.clear()


def _font(font: Any) -> Style:
    given = {child.tag.rpartition("}")[2]: child.get("val", "1") for child in font}
    shift = {"superscript": 1, "subscript": -1}.get(given.get("vertAlign", ""), 0)
    return Style(given.get("b") in _YES, given.get("strike") in _YES, shift)


def _text(node: Any) -> str | Runs:
    """Without the guides to pronunciation that Japanese text carries."""
    if len(node) == 1 and not len(node[0]):
        return _unescaped(node[0].text or "")
    fonts = ((run, run.find("{*}rPr")) for run in (node, *node.iterchildren("{*}r")))
    return [
        (_unescaped(run.findtext("{*}t", "")), None if font is None else _font(font))
        for run, font in fonts
    ]


def _drawn(run: Any) -> tuple[str, Style]:
    """A run of a text box, which is written as a slide's is."""
    font: Any = next(run.iterchildren("{*}rPr"), {})
    is_struck, height = font.get("strike", "noStrike") != "noStrike", font.get("baseline", "0")
    text = "\n" if run.tag.endswith("}br") else run.findtext("{*}t", "")
    return text, Style(False, is_struck, float(height.rstrip("%")))


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)


@functools.lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    """1 for A and 27 for AA."""
    return functools.reduce(lambda total, letter: 26 * total + int(letter, 36) - 9, letters[:3], 0)


def _days(iso: str) -> float:
    """A strict file spells its dates and times out."""
    moment = datetime.datetime.fromisoformat(iso if "-" in iso else f"1899-12-30T{iso.lstrip('T')}")
    return (moment.replace(tzinfo=None) - _DAY_ZERO) / datetime.timedelta(1)
