"""A workbook's visible sheets, from `.xlsx`, `.xlsb`, `.xls` or `.ods`."""

import io
import zipfile
from collections.abc import Iterator

from reader_core.errors import InputError
from reader_formats.workbooks.sheet import Purpose, Sheet

_ZIP, _COMPOUND_FILE = SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MARKUP = ".xml", ".bin"


def sheets(content: bytes, purpose: Purpose) -> Iterator[Sheet]:
    """In order. `purpose` is `DOCUMENT` or `DATA`. What can't be read raises `InputError`."""
    try:
        yield from _sheets(content, purpose)
    except InputError:
        raise
    except Exception as error:  # a parser that meets damage may raise anything
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(
            f"a workbook that is damaged or has a password ({cause}); save it again, or as CSV"
        ) from None


def _sheets(content: bytes, purpose: Purpose) -> Iterator[Sheet]:
    from reader_formats.workbooks import ods, xls, xlsb, xlsx  # a CSV never pays for their parsers

    if content.startswith(_COMPOUND_FILE):
        return xls.visible_sheets(content, purpose)
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = {part.filename.replace("\\", "/").lower(): part for part in archive.infolist()}
    size = sum(part.file_size for name, part in parts.items() if name.endswith(_MARKUP))
    if size > purpose.most_bytes:
        raise InputError(f"over the limit of {purpose.most_bytes / 1e6:,.0f} MB, unpacked")
    if "content.xml" in parts and b"spreadsheet" in archive.read("mimetype"):
        return ods.visible_sheets(archive.open("content.xml"), purpose)
    if "xl/workbook.xml" in parts:
        return xlsx.Workbook(archive, parts).visible_sheets(purpose)
    if "xl/workbook.bin" in parts:
        return xlsb.visible_sheets(archive, content, purpose)
    raise InputError("a zip archive or an Office file, but not a workbook")
