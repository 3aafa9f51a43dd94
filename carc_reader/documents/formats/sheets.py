"""A workbook's visible sheets, each a table under its name."""

from carc_reader.documents.formats.paragraphs import Writer
from carc_reader.documents.formats.tables import cell_of, write_table
from reader_core.text.workbooks import sheets


def write_sheets(writer: Writer, content: bytes) -> None:
    for name, rows in sheets(content):
        if rows:
            writer.add(name, rows[0][0])
            writer.end(is_heading=True)
        write_table(writer, [[cell_of(text, number) for text in row] for number, row in rows])
