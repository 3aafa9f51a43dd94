"""The sheets of an `.xls` workbook, as xlrd reads them."""

import io
import itertools
from collections.abc import Iterator

import xlrd

from reader_formats.workbooks.built_in import BUILT_IN
from reader_formats.workbooks.sheet import Purpose, Runs, Sheet, Style

_SHIFTS = 0, 1, -1  # by a font's escapement


def visible_sheets(content: bytes, purpose: Purpose) -> Iterator[Sheet]:
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    # The file's own codes come before those that xlrd fills in, and so they win.
    codes = BUILT_IN | {entry.format_key: entry.format_str for entry in book.format_list}
    fonts = [Style(x.weight > 400, x.struck_out, _SHIFTS[x.escapement]) for x in book.font_list]
    styles = [
        fonts[style.font_index]._replace(code=codes.get(style.format_key, "General"))
        for style in book.xf_list
    ]
    for source in (source for source in book.sheets() if not source.visibility):
        sheet = Sheet(source.name, purpose, book.datemode == 1)
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    value = xlrd.error_text_from_code[value]
                elif starts := source.rich_text_runlist_map.get((row, column)):
                    value = _runs(cell.value, starts, fonts)
                sheet.put(row + 1, column + 1, value, styles[cell.xf_index])
        for axis, lines in ("row", source.rowinfo_map), ("column", source.colinfo_map):
            for number in (number for number, line in lines.items() if line.hidden):
                sheet.hide(axis, number + 1, number + 1, lines[number].outline_level > 0)
        if ("_filterdatabase", source.number) in book.name_and_scope_map:
            sheet.lift_filter()
        sheet.merged = [(a + 1, b, c + 1, d) for a, b, c, d in source.merged_cells]
        yield sheet


def _runs(text: str, starts: list[tuple[int, int]], fonts: list[Style]) -> Runs:
    """`starts` has the offset at which each font begins, in UTF-16, and the font's number."""
    units, offsets = text.encode("utf-16-le"), [0, *(2 * offset for offset, _ in starts), None]
    texts = (units[start:stop].decode("utf-16-le") for start, stop in itertools.pairwise(offsets))
    return list(zip(texts, [None, *(fonts[font] for _, font in starts)], strict=True))
