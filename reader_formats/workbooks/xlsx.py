"""The cells of an `.xlsx` workbook (ECMA-376 part 1, 18), strict or not.

calamine gives no formats, and openpyxl refuses a whole file for an oddity in its fonts, margins or
views. So this reads the four parts that hold text, and no others.
"""

import datetime
import functools
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from reader_formats.workbooks.cell_formats import BUILT_IN, shown

_YES = "1", "true"
_ESCAPED = re.compile(r"_x(00[0-9A-F]{2})_")
_NUMBER = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*")
_DAY_ZERO = datetime.datetime(1899, 12, 30)


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        self._strings = list(map(_text, self._elements("sharedStrings.xml", "si")))
        self._codes = self._format_codes()
        properties = self._elements("workbook.xml", "workbookPr")
        self._from_1904 = any(each.get("date1904") in _YES for each in properties)

    def visible_sheets(self) -> Iterator[tuple[str, Iterator[tuple[int, int, str, bool]]]]:
        links = self._elements("_rels/workbook.xml.rels", "Relationship")
        parts = {each.get("Id"): each.get("Target") for each in links}
        for sheet in self._elements("workbook.xml", "sheet"):
            if sheet.get("state", "visible") == "visible":
                [link] = (value for name, value in sheet.items() if name.endswith("}id"))
                if not self._name(parts[link]):
                    raise ValueError(f"{parts[link]} is missing")
                yield sheet.get("name", ""), self._cells(parts[link])

    def _cells(self, part: str) -> Iterator[tuple[int, int, str, bool]]:
        """Each with its row and column, from 1, and whether one of them is hidden."""
        hidden_columns: set[int] = set()
        row = 0
        for node in self._elements(part, "col", "row"):
            is_hidden = node.get("hidden") in _YES and node.get("outlineLevel", "0") == "0"
            if node.tag.endswith("col"):
                first, last = int(node.get("min", 1)), min(int(node.get("max", 0)), 2**14)
                hidden_columns.update(range(first, last + 1) if is_hidden else ())
                continue
            row, column = int(node.get("r", row + 1)), 0
            for cell in node.iterchildren("{*}c"):
                column = column_of(cell) or column + 1
                yield row, column, self._shown(cell), is_hidden or column in hidden_columns

    def _shown(self, cell: Any) -> str:
        kind, code = cell.get("t", "n"), self._codes.get(cell.get("s", "0"), "General")
        for inline in cell.iterchildren("{*}is"):
            return shown(_text(inline), code)
        if not (value := next((each.text for each in cell.iterchildren("{*}v")), None)):
            return ""
        if kind == "s":
            return shown(self._strings[int(value)], code)
        if kind == "b":
            return shown(value in _YES)
        if kind == "d":
            return shown(_days(value), code)
        if kind == "n" and _NUMBER.fullmatch(value):
            return shown(float(value), code, self._from_1904)
        return shown(_unescaped(value), code)  # a formula's text, or an error such as #N/A

    def _format_codes(self) -> dict[str, str]:
        """By the number of a cell's style."""
        codes, styles = dict(BUILT_IN), []
        for node in self._elements("styles.xml", "numFmts", "cellXfs"):
            for each in node.iterchildren("{*}numFmt"):
                codes[int(each.get("numFmtId"))] = each.get("formatCode", "General")
            styles += [int(each.get("numFmtId", 0)) for each in node.iterchildren("{*}xf")]
        return {str(at): codes.get(style, "General") for at, style in enumerate(styles)}

    def _elements(self, part: str, *tags: str) -> Iterator[Any]:
        """One at a time, each emptied after its turn. A missing part has none."""
        if name := self._name(part):
            wanted = [f"{{*}}{tag}" for tag in tags]
            with self._archive.open(name) as file:
                for _, node in etree.iterparse(file, tag=wanted, resolve_entities=False):
                    yield node
                    node.clear()

    def _name(self, part: str) -> str | None:
        return self._names.get(posixpath.normpath(posixpath.join("/xl", part))[1:].lower())


def _text(node: Any) -> str:
    """Without the guides to pronunciation that Japanese text carries."""
    pieces = (each for each in node.iter("{*}t") if not each.getparent().tag.endswith("rPh"))
    return _unescaped("".join(each.text or "" for each in pieces))


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)


def column_of(cell: Any) -> int:
    """From 1, or 0 for a cell that doesn't say."""
    return _column(cell.get("r", "").rstrip("0123456789")[:3])


@functools.lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    """1 for A and 27 for AA."""
    return functools.reduce(lambda number, letter: 26 * number + int(letter, 36) - 9, letters, 0)


def _days(iso: str) -> float:
    """A strict file spells its dates and times out."""
    moment = datetime.datetime.fromisoformat(iso if "-" in iso else f"1899-12-30T{iso.lstrip('T')}")
    return (moment.replace(tzinfo=None) - _DAY_ZERO) / datetime.timedelta(1)
