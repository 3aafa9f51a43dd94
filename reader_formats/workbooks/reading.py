"""The text that a workbook's visible sheets show: `.xlsx`, `.xls`, `.ods` and `.xlsb`."""

import contextlib
import io
import os
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from reader_core.errors import InputError
from reader_formats.workbooks.cell_formats import BUILT_IN, shown

MAX_BYTES = 10**9  # unpacked
MAX_CELLS = 50_000_000  # of one sheet: the rows that hold something, times such columns

_ZIP, _COMPOUND_FILE = SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LONGEST_CELL = 2**15
_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim

# Each with its row, from 1, its column, and whether one of them is hidden. A folded group is not.
Cells = Iterable[tuple[int, int, str, bool]]


class Sheet(NamedTuple):
    """Each row has its number, from 1, and equally many cells. Empty rows and columns are left
    out, so a stray cell far from the others costs no more than one beside them."""

    name: str
    rows: list[tuple[int, list[str]]]


def sheets(
    path_or_bytes: str | os.PathLike[str] | bytes, *, hidden_cells: bool = False
) -> Iterator[Sheet]:
    """The visible sheets, in order, with their hidden rows and columns only if `hidden_cells`.

    A file that can't be read raises `InputError`.
    """
    content = (
        path_or_bytes if isinstance(path_or_bytes, bytes) else Path(path_or_bytes).read_bytes()
    )
    with _damage_named():
        for name, cells in _xls(content) if content.startswith(_COMPOUND_FILE) else _zip(content):
            yield Sheet(name, _rows(cells, hidden_cells))


@contextlib.contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a parser that meets damage may raise anything
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(
            f"a workbook that is damaged or has a password ({cause}); save it again, or as CSV"
        ) from None


def _rows(cells: Cells, hidden_too: bool) -> list[tuple[int, list[str]]]:
    rows: dict[int, dict[int, str]] = {}
    columns: set[int] = set()
    for row, column, text, is_hidden in cells:
        if text and (hidden_too or not is_hidden):
            rows.setdefault(row, {})[column] = text
            columns.add(column)
            _require_room(len(rows), len(columns))
    order = sorted(columns)
    return [(number, [row.get(at, "") for at in order]) for number, row in sorted(rows.items())]


def _require_room(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"a sheet is over the limit of {MAX_CELLS:,} cells")


def _zip(content: bytes) -> Iterator[tuple[str, Cells]]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
        raise InputError(f"over the limit of {MAX_BYTES / 1e9:g} GB once unpacked")
    names = archive.namelist()
    if "content.xml" in names and b"spreadsheet" in archive.read("mimetype"):
        return _ods(archive)
    if "xl/workbook.bin" in names:
        return _xlsb(archive, content)
    if any(name.replace("\\", "/").lower() == "xl/workbook.xml" for name in names):
        from reader_formats.workbooks import xlsx  # other files never pay for lxml

        return xlsx.Workbook(archive).visible_sheets()
    raise InputError("a zip archive or an Office file, but not a workbook")


def _xls(content: bytes) -> Iterator[tuple[str, Cells]]:
    import xlrd

    def hidden(lines: dict[int, Any]) -> set[int]:
        return {at for at, line in lines.items() if line.hidden and not line.outline_level}

    def cells(sheet: Any) -> Cells:
        hidden_rows, hidden_columns = hidden(sheet.rowinfo_map), hidden(sheet.colinfo_map)
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                value, key = cell.value, book.xf_list[cell.xf_index].format_key
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    value = xlrd.error_text_from_code[value]
                elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    value = bool(value)
                text = shown(value, codes.get(key, "General"), from_1904=book.datemode == 1)
                yield row + 1, column, text, row in hidden_rows or column in hidden_columns

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    # The file's own codes come before those that xlrd fills in, and so they win.
    codes = BUILT_IN | {each.format_key: each.format_str for each in book.format_list}
    return ((each.name, cells(each)) for each in book.sheets() if not each.visibility)


def _ods(archive: zipfile.ZipFile) -> Iterator[tuple[str, Cells]]:
    """This format keeps the text that each cell shows, and a count in place of repetitions."""
    from lxml import etree

    def text(node: Any) -> str:
        if node.tag == f"{_TEXT}s":
            return " " * min(int(node.get(f"{_TEXT}c", 1)), _LONGEST_CELL)
        own = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(node.tag) or node.text or ""
        return own + "".join(text(child) + (child.tail or "") for child in node)

    def runs(nodes: Iterable[Any], repeated: str) -> Iterator[tuple[range, Any]]:
        at = 1
        for node in nodes:
            yield range(at, at := at + int(node.get(_TABLE + repeated, 1))), node

    def is_hidden(line: Any) -> bool:
        is_folded = line.getparent().tag.endswith("-group")
        return line.get(f"{_TABLE}visibility", "visible") != "visible" and not is_folded

    def cells(table: Any) -> Cells:
        all_columns = runs(table.iter(f"{_TABLE}table-column"), "number-columns-repeated")
        hidden_columns = [columns for columns, node in all_columns if is_hidden(node)]
        for rows, row in runs(table.iter(f"{_TABLE}table-row"), "number-rows-repeated"):
            for columns, cell in runs(row, "number-columns-repeated"):
                paragraphs = cell.findall(f"{_TEXT}p") if cell.tag == f"{_TABLE}table-cell" else []
                if value := "\n".join(map(text, paragraphs)) or cell.get(f"{_OFFICE}value"):
                    _require_room(len(rows), len(columns))
                    for column in columns:
                        hidden = is_hidden(row) or any(column in each for each in hidden_columns)
                        yield from ((number, column, value, hidden) for number in rows)

    root = etree.parse(archive.open("content.xml"), etree.XMLParser(huge_tree=True))
    hiding = root.iterfind(f".//{_STYLE}table-properties[@{_TABLE}display='false']")
    hidden = {each.getparent().get(f"{_STYLE}name") for each in hiding}
    for table in root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table"):
        if table.get(f"{_TABLE}style-name") not in hidden:
            yield table.get(f"{_TABLE}name", ""), cells(table)


def _xlsb(archive: zipfile.ZipFile, content: bytes) -> Iterator[tuple[str, Cells]]:
    """calamine gives no formats, and holds every cell of a sheet's extent, filled or not."""
    import python_calamine as calamine

    def cells(name: str) -> Cells:
        for number, row in enumerate(book.get_sheet_by_name(name).to_python(False), start=1):
            for column, value in enumerate(row):
                text = shown(value) if isinstance(value, int | float) else str(value)
                yield number, column, text, False

    for name in (each for each in archive.namelist() if each.startswith("xl/worksheets/")):
        if extent := _XLSB_EXTENT.search(archive.open(name).read(1024)):
            _, last_row, _, last_column = struct.unpack("<4I", extent[1])
            _require_room(last_row + 1, last_column + 1)
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    wanted = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
    return ((x.name, cells(x.name)) for x in book.sheets_metadata if (x.visible, x.typ) == wanted)
