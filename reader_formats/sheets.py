"""A workbook's visible sheets, each a table under its name."""

import io
import re
import zipfile
from typing import Any

from lxml import etree

from reader_formats.archive import Archive
from reader_formats.office import NO
from reader_formats.paragraphs import Writer
from reader_formats.tables import cell_of, write_table
from reader_formats.workbooks.reading import sheets
from reader_formats.workbooks.xlsx import column_of

_STYLES = "xl/styles.xml"
_UNSEEN = re.compile(rb'hidden="(?:1|true)"|strike(?! val="(?:0|false)")\b[^<>]{0,20}/>')
_LAST_COLUMN = 2**14


def write_sheets(writer: Writer, content: bytes) -> None:
    for name, rows in sheets(_without_unseen(content) if content.startswith(b"PK") else content):
        if rows:
            writer.add(name, rows[0][0])
            writer.end(is_heading=True)
        write_table(writer, [[cell_of(text, number) for text in row] for number, row in rows])


def _without_unseen(content: bytes) -> bytes:
    """An .xlsx without its struck text and hidden cells. A table of data would keep those."""
    if _STYLES not in (archive := Archive(content)):
        return content
    parts = {name: archive.read(name) for name in archive.markup_parts()}
    if "xl/workbook.xml" not in parts or not any(map(_UNSEEN.search, parts.values())):
        return content
    styles = etree.fromstring(parts[_STYLES])
    fonts = {str(n) for n, x in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(x)}
    looks = enumerate(styles.iterfind("{*}cellXfs/*"))
    struck = {str(number) for number, look in looks if look.get("fontId") in fonts}
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as shown:
        for name, part in parts.items():
            has_text = name.startswith(("xl/worksheets/sheet", "xl/sharedStrings"))
            shown.writestr(name, _shown(etree.fromstring(part), struck) if has_text else part)
    return copy.getvalue()


def _shown(root: Any, struck: set[str]) -> bytes:
    columns = {
        number
        for each in filter(_is_hidden, root.iter("{*}col"))
        for number in range(int(each.get("min")), min(int(each.get("max")), _LAST_COLUMN) + 1)
    }
    is_filtered = root.find("{*}autoFilter/*") is not None
    for row in root.iter("{*}row"):
        for cell in row:
            is_in_column = column_of(cell) in columns
            if is_in_column or cell.get("s") in struck or (_is_hidden(row) and not is_filtered):
                del cell[:]
    for run in root.iterfind(".//{*}rPr"):
        if _is_struck(run):
            run.getparent().find("{*}t").text = ""
    return etree.tostring(root)


def _is_hidden(line: Any) -> bool:
    """A row or a column that is only folded into its group is not."""
    return line.get("hidden", "0") not in NO and line.get("outlineLevel", "0") == "0"


def _is_struck(font: Any) -> bool:
    return any(each.get("val") not in NO for each in font.iterfind("{*}strike"))
