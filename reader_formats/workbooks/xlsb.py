"""The sheets of an `.xlsb` workbook, of which calamine gives the values and nothing else."""

import io
import re
import struct
from collections.abc import Iterator

import python_calamine as calamine

from reader_formats.archive import Archive
from reader_formats.workbooks.sheet import DATA, VALUES_ONLY, Purpose, Sheet, Style

_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim


def visible_sheets(archive: Archive, content: bytes, purpose: Purpose) -> Iterator[Sheet]:
    for name in (name for name in archive.parts if name.startswith("xl/worksheets/")):
        if extent := _EXTENT.search(archive.open(name).read(1024)):
            _, last_row, _, last_column = struct.unpack("<4I", extent[1])
            DATA.require_room((last_row + 1) * (last_column + 1))  # calamine holds empty cells too
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    wanted = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == wanted]
    for name in names:
        sheet = Sheet(name, purpose)
        for row, values in enumerate(book.get_sheet_by_name(name).to_python(False), start=1):
            sheet.doubts.setdefault(VALUES_ONLY, row)
            for column, value in enumerate(values, start=1):
                plain = value if isinstance(value, int | float) else str(value)
                sheet.put(row, column, plain, Style())
        yield sheet
