"""The sheets of an `.ods` workbook, which keeps the shown text, and counts its repetitions."""

import itertools
from collections.abc import Iterable, Iterator
from html import escape
from typing import IO, Any

from lxml import etree

from reader_formats.workbooks.sheet import UNSAVED, Purpose, Sheet, Style

_OFFICE, _STYLE, _TABLE, _TEXT, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text", "xsl-fo-compatible")
)
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_LONGEST_CELL, _LAST_COLUMN = 2**15, 2**14

Looks = dict[str, dict[str, Any]]  # by a style's name, the fields of `Style` that it sets


def visible_sheets(content: IO[bytes], purpose: Purpose) -> Iterator[Sheet]:
    root = etree.parse(content, etree.XMLParser(huge_tree=True))
    styles = {style.get(f"{_STYLE}name"): style for style in root.iter(f"{_STYLE}style")}
    looks = {name: dict(_look(style)) for name, style in styles.items()}
    for table in root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table"):
        properties = styles.get(table.get(f"{_TABLE}style-name"), ())
        if not any(group.get(f"{_TABLE}display") == "false" for group in properties):
            yield _filled(Sheet(table.get(f"{_TABLE}name", ""), purpose), table, looks)


def _look(style: Any) -> Iterator[tuple[str, Any]]:
    for font in style.iterchildren(f"{_STYLE}text-properties"):
        yield "is_bold", font.get(f"{_FO}font-weight") in ("bold", "700")
        if line := font.get(f"{_STYLE}text-line-through-style"):
            yield "is_struck", line != "none"
        height = font.get(f"{_STYLE}text-position", "0").split()[0]
        yield "shift", {"super": 1, "sub": -1}.get(height) or float(height.rstrip("%"))


def _filled(sheet: Sheet, table: Any, looks: Looks) -> Sheet:
    def lines(axis: str) -> Iterator[tuple[range, Any]]:
        for numbers, line in _repeated(table.iter(f"{_TABLE}table-{axis}"), axis):
            if line.get(f"{_TABLE}visibility") == "collapse":  # a filter's rows say "filter"
                sheet.hide(axis, numbers[0], numbers[-1], line.getparent().tag.endswith("-group"))
            yield numbers, line

    def add_boxes(row: int, parent: Any) -> None:
        for shape in parent.iterchildren("{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}*"):
            for paragraph in shape.iter(f"{_TEXT}p"):
                sheet.boxes.append((row, escape(sheet.spelled(_runs(paragraph, Style(), looks)))))

    defaults = {
        number: column.get(f"{_TABLE}default-cell-style-name")
        for numbers, column in lines("column")
        for number in numbers[:_LAST_COLUMN]
    }
    for rows, row in lines("row"):
        for columns, cell in _repeated(row, "column"):
            top, left = rows.start, columns.start
            style = Style(**looks.get(cell.get(f"{_TABLE}style-name", defaults.get(left)), {}))
            paragraphs = [_runs(line, style, looks) for line in cell.iterchildren(f"{_TEXT}p")]
            if not paragraphs and cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value"):
                sheet.doubts.setdefault(UNSAVED, top)
            paragraphs = paragraphs or [iter([(cell.get(f"{_OFFICE}value", ""), style)])]
            text = "\n".join(map(sheet.spelled, paragraphs))
            if text and cell.tag == f"{_TABLE}table-cell":
                sheet.purpose.require_room(len(rows) * len(columns))
                for place in itertools.product(rows, columns):
                    sheet.put(*place, text, Style(style.is_bold))
            height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            if height * (width := int(cell.get(f"{_TABLE}number-columns-spanned", 1))) > 1:
                sheet.merged.append((top, top + height - 1, left, left + width - 1))
            add_boxes(top, cell)
    for shapes in table.iterchildren(f"{_TABLE}shapes"):
        add_boxes(1, shapes)
    return sheet


def _repeated(nodes: Iterable[Any], axis: str) -> Iterator[tuple[range, Any]]:
    at = 1
    for node in nodes:
        yield range(at, at := at + int(node.get(f"{_TABLE}number-{axis}s-repeated", 1))), node


def _runs(node: Any, outer: Style, looks: Looks) -> Iterator[tuple[str, Style]]:
    style = outer._replace(**looks.get(node.get(f"{_TEXT}style-name"), {}))
    count = min(int(node.get(f"{_TEXT}c", 1)), _LONGEST_CELL)
    yield _SPACES.get(node.tag, "") * count or node.text or "", style
    for child in node:
        yield from _runs(child, style, looks)
        yield child.tail or "", style
