"""A workbook's visible sheets: under each one's name, its tables and then its text boxes."""

from collections.abc import Iterator

from reader_formats.markup import write_html
from reader_formats.paragraphs import Writer
from reader_formats.tables import LooseRow, cell_of, write_stacked
from reader_formats.workbooks.sheet import DOCUMENT, Sheet
from reader_formats.workbooks.workbook import sheets


def write_sheets(writer: Writer, content: bytes) -> None:
    for sheet in sheets(content, DOCUMENT):
        rows = list(_rows(sheet))
        if rows or sheet.boxes:
            writer.add(sheet.name, min(sheet.rows, default=1))
            writer.end(is_heading=True)
        write_stacked(writer, rows)
        for row, html in sorted(sheet.boxes, key=lambda box: box[0]):
            write_html(writer, html, place=row)
        for doubt, row in sheet.doubts.items():
            writer.warnings.append(f"sheet {sheet.name!r}, from row {row}: {doubt}")


def _rows(sheet: Sheet) -> Iterator[LooseRow]:
    for number, cells in sheet.shown_rows().items():
        filled = sorted(item for item in cells.items() if not item[1][0].isspace())
        if row := {at: cell_of(text, number, width=width) for at, (text, width) in filled}:
            yield LooseRow(row, number not in sheet.plain_rows, number - 1 not in sheet.rows)
