"""A workbook's visible sheets, from `.xlsx`, `.xlsb`, `.xls` or `.ods`."""

from collections.abc import Iterator

from reader_core.errors import InputError
from reader_formats.archive import COMPOUND_FILE, Archive
from reader_formats.workbooks.sheet import Purpose, Sheet

SIGNATURES = b"PK\x03\x04", COMPOUND_FILE


def sheets(content: bytes, purpose: Purpose) -> Iterator[Sheet]:
    """In order. `purpose` is `DOCUMENT` or `DATA`. What can't be read raises `InputError`."""
    from reader_formats.workbooks import ods, xls, xlsb, xlsx  # a CSV never pays for their parsers

    try:
        if content.startswith(COMPOUND_FILE):
            yield from xls.visible_sheets(content, purpose)
        elif "xl/workbook.xml" in (archive := Archive(content, purpose.most_bytes)):
            yield from xlsx.Workbook(archive).visible_sheets(purpose)
        elif "xl/workbook.bin" in archive:
            yield from xlsb.visible_sheets(archive, content, purpose)
        elif "content.xml" in archive and b"spreadsheet" in archive.read("mimetype"):
            yield from ods.visible_sheets(archive.open("content.xml"), purpose)
        else:
            raise InputError("a zip archive or an Office file, but not a workbook")
    except InputError:
        raise
    except Exception as error:  # a parser that meets damage may raise anything
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(
            f"a workbook that is damaged or has a password ({cause}); save it again, or as CSV"
        ) from None
