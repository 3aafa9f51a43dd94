"""The text that a workbook's visible sheets show: `.xlsx`, `.xls`, `.ods` and `.xlsb`."""

import contextlib
import io
import os
import re
import struct
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from reader_core.errors import InputError
from reader_core.text.cell_formats import shown

MAX_BYTES = 10**9  # unpacked
MAX_CELLS = 50_000_000  # of one sheet: the rows that hold something, times such columns

_ZIP, _COMPOUND_FILE = SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_STRICT_NAMES = re.compile(
    rb"http://purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/(?=main|relationships)"
)
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
_LAST_ROW, _LONGEST_CELL = 2**20, 2**15
# Dates whose look is up to the region of the computer that opens the file, which we can't know.
_BUILT_IN = dict.fromkeys([14, *range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd")
_BUILT_IN |= {22: "yyyy-mm-dd h:mm", 32: "h:mm", 33: "h:mm:ss"}
_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim

Cells = Iterable[tuple[int, int, str]]  # each with its row, from 1, and its column


class Sheet(NamedTuple):
    """Each row has its number, from 1, and equally many cells. Empty rows and columns are left
    out, so a stray cell far from the others costs no more than one beside them."""

    name: str
    rows: list[tuple[int, list[str]]]


def sheets(path_or_bytes: str | os.PathLike[str] | bytes) -> Iterator[Sheet]:
    """The visible sheets, in order. A file that can't be read raises `InputError`."""
    content = (
        path_or_bytes if isinstance(path_or_bytes, bytes) else Path(path_or_bytes).read_bytes()
    )
    with _damage_named():
        for name, cells in _xls(content) if content.startswith(_COMPOUND_FILE) else _zip(content):
            yield Sheet(name, _rows(cells))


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


def _rows(cells: Cells) -> list[tuple[int, list[str]]]:
    rows: dict[int, dict[int, str]] = {}
    columns: set[int] = set()
    with warnings.catch_warnings(action="ignore"):  # openpyxl's, of parts that hold no text
        for row, column, text in cells:
            if text:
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
    if any(name.startswith("xl/") for name in names):
        return _xlsx(archive)
    raise InputError("a zip archive or an Office file, but not a workbook")


def _xlsx(archive: zipfile.ZipFile) -> Iterator[tuple[str, Cells]]:
    import openpyxl
    from openpyxl.utils.datetime import to_excel

    def cells(sheet: Any) -> Cells:
        sheet.reset_dimensions()  # or every row is as wide as the widest
        for row in filter(None, sheet.iter_rows(max_row=_LAST_ROW)):
            for cell in (each for each in row if each.value is not None):
                code = _BUILT_IN.get(cell.style_array.numFmtId) or cell.number_format
                value = cell.value
                if isinstance(value, str):
                    value = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
                elif not isinstance(value, int | float):
                    value = to_excel(value)
                yield cell.row, cell.column, shown(value, code)

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(_plain_copy(archive), read_only=True, data_only=True)
    return ((each.title, cells(each)) for each in book.worksheets if each.sheet_state == "visible")


def _plain_copy(archive: zipfile.ZipFile) -> io.BytesIO:
    """openpyxl knows no strict file's names, and refuses the fonts and fills of some exporters."""
    from lxml import etree

    with zipfile.ZipFile(copy := io.BytesIO(), "w") as plain:
        for name in (each for each in archive.namelist() if each.endswith((".xml", ".rels"))):
            part = _STRICT_NAMES.sub(
                rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(name)
            )
            if name == "xl/styles.xml":
                styles = etree.fromstring(part)
                styles[:] = styles.findall("{*}numFmts") + styles.findall("{*}cellXfs")
                etree.strip_elements(styles, "{*}alignment", "{*}protection")
                part = etree.tostring(styles)
            plain.writestr(name, part)
    return copy


def _xls(content: bytes) -> Iterator[tuple[str, Cells]]:
    import xlrd

    def cells(sheet: Any) -> Cells:
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                value, key = cell.value, book.xf_list[cell.xf_index].format_key
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    value = xlrd.error_text_from_code[value]
                elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    value = bool(value)
                code = _BUILT_IN.get(key) or book.format_map[key].format_str or "General"
                yield row + 1, column, shown(value, code, from_1904=book.datemode == 1)

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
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

    def cells(table: Any) -> Cells:
        for rows, row in runs(table.iter(f"{_TABLE}table-row"), "number-rows-repeated"):
            for columns, cell in runs(row, "number-columns-repeated"):
                paragraphs = cell.findall(f"{_TEXT}p") if cell.tag == f"{_TABLE}table-cell" else []
                if value := "\n".join(map(text, paragraphs)) or cell.get(f"{_OFFICE}value"):
                    _require_room(len(rows), len(columns))
                    yield from ((number, column, value) for number in rows for column in columns)

    root = etree.parse(archive.open("content.xml"), etree.XMLParser(huge_tree=True))
    hiding = root.iterfind(f".//{_STYLE}table-properties[@{_TABLE}display='false']")
    hidden = {each.getparent().get(f"{_STYLE}name") for each in hiding}
    for table in root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table"):
        if table.get(f"{_TABLE}style-name") not in hidden:
            yield table.get(f"{_TABLE}name", ""), cells(table)


def _xlsb(archive: zipfile.ZipFile, content: bytes) -> Iterator[tuple[str, Cells]]:
    """calamine gives no formats, and holds every cell of a sheet's extent, filled or not."""
    import python_calamine as calamine

    for name in (each for each in archive.namelist() if each.startswith("xl/worksheets/")):
        if extent := _XLSB_EXTENT.search(archive.open(name).read(1024)):
            _, last_row, _, last_column = struct.unpack("<4I", extent[1])
            _require_room(last_row + 1, last_column + 1)
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    for each in book.sheets_metadata:
        if (
            each.visible == calamine.SheetVisibleEnum.Visible
            and each.typ == calamine.SheetTypeEnum.WorkSheet
        ):
            yield (
                each.name,
                (
                    (number, column, shown(value if isinstance(value, int | float) else str(value)))
                    for number, row in enumerate(
                        book.get_sheet_by_name(each.name).to_python(False), 1
                    )
                    for column, value in enumerate(row)
                ),
            )
