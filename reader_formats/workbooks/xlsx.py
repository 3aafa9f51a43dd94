"""The sheets of an `.xlsx` workbook (ECMA-376 part 1, 18), strict or not.

openpyxl refuses a whole file for an oddity in its fonts, margins or views. So this reads the parts
that bear on the text, and no others.
"""

import datetime
import functools
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from reader_formats.archive import Archive, parts_of, value
from reader_formats.office import YES
from reader_formats.slides import shapes_html
from reader_formats.workbooks.built_in import BUILT_IN
from reader_formats.workbooks.sheet import UNSAVED, Purpose, Runs, Sheet, Style

_ESCAPED = re.compile(r"_x(00[0-9A-F]{2})_")
_NUMBER = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*")
_DAY_ZERO = datetime.datetime(1899, 12, 30)


class Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive, book = archive, archive.xml("xl/workbook.xml")
        self._listed, self._styles = book.findall("sheets/*"), self._read_styles()
        self._from_1904 = value(book, "workbookPr", "date1904") in YES
        self._is_stale = value(book, "calcPr", "fullCalcOnLoad") in YES

    def visible_sheets(self, purpose: Purpose) -> Iterator[Sheet]:
        links = self._archive.links("xl/workbook.xml")
        visible = (node for node in self._listed if node.get("state", "visible") == "visible")
        names = {links[node.get("id", "")].part: node.get("name", "") for node in visible}
        cells = 0
        for file in map(self._archive.open, names):
            while xml := file.read(2**20):  # counting takes a hundredth of the time of parsing
                purpose.require_room(cells := cells + xml.count(b"</v>") + xml.count(b"</is>"))
        self._strings = list(map(_text, self._elements("xl/sharedStrings.xml", "si")))
        for part, name in names.items():
            sheet, links = Sheet(name, purpose, self._from_1904), self._archive.links(part)
            for source in (part, *parts_of(links, "table")):  # a table has its own filter
                self._fill(sheet, source)
            for drawing in parts_of(links, "drawing"):
                for anchor in self._archive.xml(drawing):
                    if html := shapes_html(anchor, self._archive, {}):
                        sheet.boxes.append((int(anchor.findtext(".//from/row", 0)) + 1, html))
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
            is_hidden, is_grouped = node.get("hidden") in YES, node.get("outlineLevel", "0") != "0"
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
        kind, children = cell.get("t", "n"), {part.tag.rpartition("}")[2]: part for part in cell}
        stored: Any = (children["v"].text or "") if "v" in children else ""
        # A program that writes formulas and can't calculate them leaves nothing, or a zero.
        is_stand_in = stored == "0" and self._is_stale
        if "f" in children and kind == "n" and (is_stand_in or not stored):
            sheet.doubts.setdefault(UNSAVED, row)
            return
        if "is" in children:
            stored = _text(children["is"])
        elif kind == "s" and stored:
            stored = self._strings[int(stored)]
        elif kind == "b" and stored:
            stored = stored in YES
        elif kind == "d" and stored:
            stored = _days(stored) - 1462 * self._from_1904
        elif kind == "n" and _NUMBER.fullmatch(stored):
            stored = float(stored)
        else:  # a formula's text, or an error such as #N/A
            stored = _unescaped(stored)
        sheet.put(row, column, stored, self._styles.get(cell.get("s", "0")) or Style())

    def _elements(self, part: str, *tags: str) -> Iterator[Any]:
        """One at a time, each emptied after its turn. A missing part has none."""
        if part in self._archive:
            file, wanted = self._archive.open(part), [f"{{*}}{tag}" for tag in tags]
            for _, node in etree.iterparse(file, tag=wanted, resolve_entities=False):
                yield node
                node.clear()


def _font(font: Any) -> Style:
    given = {child.tag.rpartition("}")[2]: child.get("val", "1") for child in font}
    shift = {"superscript": 1, "subscript": -1}.get(given.get("vertAlign", ""), 0)
    return Style(given.get("b") in YES, given.get("strike") in YES, shift)


def _text(node: Any) -> str | Runs:
    """Without the guides to pronunciation that Japanese text carries."""
    if len(node) == 1 and not len(node[0]):
        return _unescaped(node[0].text or "")
    fonts = ((run, run.find("{*}rPr")) for run in (node, *node.iterchildren("{*}r")))
    return [
        (_unescaped(run.findtext("{*}t", "")), None if font is None else _font(font))
        for run, font in fonts
    ]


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
