import datetime
import io
import random
import struct
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

from reader_core.errors import InputError
from reader_formats.workbooks.built_in import BUILT_IN
from reader_formats.workbooks.cell_formats import shown
from reader_formats.workbooks.sheet import DATA
from reader_formats.workbooks.workbook import sheets
from tests.documents import zip_of
from tests.reader_formats.office_files import ods, ods_row

JULY = datetime.datetime(1990, 7, 4, 10, 30)
CELLS = [
    (0.5, "0%", "50%"),
    (JULY, "d mmmm yyyy", "4 July 1990"),
    (JULY.time(), "h:mm", "10:30"),
    (1200.5, "$#,##0.00", "$1,200.50"),
    (1200.5, 44, "$1,200.50"),
    (JULY, 14, "1990-07-04"),
    (1914, "General", "1914"),
    (True, "General", "TRUE"),
    (" In\r\n1914. ", "General", " In\r\n1914. "),
]
BY_NUMBER = {14: "M/D/YY", 44: xlwt.Style.StyleCollection._std_num_fmt_list[30]}
SHOWN = {2: {column: text for column, (*_, text) in enumerate(CELLS, start=2)}}


def read(content):
    return {sheet.name: sheet.rows for sheet in sheets(content, DATA)}


def xlsx(far=False, **options):
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        hidden, sheet = book.add_worksheet("Hidden"), book.add_worksheet("Shown")
        sheet.activate()
        hidden.write("A1", "secret")
        hidden.hide()
        for column, (value, code, _) in enumerate(CELLS, start=1):
            sheet.write(1, column, value, book.add_format({"num_format": code}))
        if far:
            sheet.write("XFD1048576", "stray")
    return file.getvalue()


def xls():
    book = xlwt.Workbook()
    hidden, sheet = book.add_sheet("Hidden"), book.add_sheet("Shown")
    hidden.write(0, 0, "secret")
    hidden.visibility = 1
    for column, (value, code, _) in enumerate(CELLS, start=1):
        sheet.write(1, column, value, xlwt.easyxf(num_format_str=BY_NUMBER.get(code, code)))
    book.save(file := io.BytesIO())
    return file.getvalue()


def edited(content, *changes):
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = {name: archive.read(name) for name in archive.namelist()}
    for old, new in changes:
        assert any(old in part for part in parts.values())
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    return zip_of(parts)


STRICT = [
    (b"schemas.openxmlformats.org/%b/2006/%b" % name, b"purl.oclc.org/ooxml/%b/%b" % name)
    for name in [(b"spreadsheetml", b"main"), (b"officeDocument", b"relationships")]
]
SAVED_AS = {
    "xlsx": xlsx,
    "xls": xls,
    "dates from 1904": lambda: xlsx(date_1904=True),
    "inline strings": lambda: xlsx(constant_memory=True),
    "strict": lambda: edited(xlsx(), *STRICT),
    "odd fills": lambda: edited(xlsx(), (b'<patternFill patternType="none"/>', b"")),
    "a wrong extent": lambda: edited(xlsx(), (b'ref="B2:J2"', b'ref="A1"')),
    "odd views and margins": lambda: edited(
        xlsx(), (b"<sheetView ", b'<sheetView showZeroes="1" '), (b'left="0.7"', b'left="0,7"')
    ),
    "whole paths": lambda: edited(xlsx(), (b'Target="worksheets', b'Target="/xl/Worksheets')),
    "cells with no address": lambda: edited(xlsx(), (b' r="C2"', b""), (b' r="D2"', b"")),
    "spelt dates": lambda: edited(
        xlsx(),
        (b"><v>33058.4375<", b' t="d"><v>1990-07-04T10:30:00Z<'),
        (b"><v>0.4375<", b' t="d"><v>10:30:00<'),
    ),
    "runs and a pronunciation": lambda: edited(
        xlsx(), (b"1914. </t>", b"19</t><r><t>14. </t></r><rPh><t>x</t></rPh>")
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_visible_sheets_give_the_text_that_they_show(form):
    assert read(SAVED_AS[form]()) == {"Shown": SHOWN}


def test_open_document_with_its_repetitions_and_spaces():
    text = 'a<text:s text:c="2"/><text:span>b</text:span></text:p><text:p>c'
    rows = ods_row("50%", 2, 2) + ods_row("", 1_048_573, 16_384) + ods_row(text)
    expected = {1: {1: "50%", 2: "50%"}, 2: {1: "50%", 2: "50%"}, 1_048_576: {1: "a  b\nc"}}
    assert read(ods(rows)) == {"Shown": expected}


LINES = [{}, {"hidden": True}, {"hidden": True, "level": 1}]  # shown, hidden and folded


def xlsx_grid(filter_by=None):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, options in enumerate(LINES):
            sheet.write_row(at, 0, [f"{at}{column}" for column in "abc"])
            sheet.set_row(at, None, None, options)
            sheet.set_column(at, at, None, None, options)
        sheet.autofilter("A1:C3")
        if filter_by:
            sheet.filter_column_list("A", filter_by)
    return file.getvalue()


def filtered_table():
    sheet = (book := openpyxl.load_workbook(io.BytesIO(xlsx_grid(["2a"])))).active
    sheet.add_table(Table(displayName="Boats", ref="A1:C3", autoFilter=sheet.auto_filter))
    sheet.auto_filter = AutoFilter()
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls_grid(is_filtered=False):
    sheet = (book := xlwt.Workbook()).add_sheet("Shown")
    for at, options in enumerate(LINES):
        for column in range(3):
            sheet.write(at, column, f"{at}{'abc'[column]}")
        for line in (sheet.row(at), sheet.col(at)):
            line.hidden, line.level = options.get("hidden", 0), options.get("level", 0)
    if is_filtered:  # Excel keeps a filter's range under a built-in name, which xlwt can't write
        name = struct.pack("<HHHBBHHH4xBB", 0x18, 16, 0x21, 0, 1, 0, 0, 1, 0, 0x0D)
        book._Workbook__country_rec = lambda: name
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods_grid(rows_are="collapse"):
    def lines(kind, contents, how):
        first, *others = (f"{each}</table:table-{kind}>" for each in contents)
        hidden, folded = (f'<table:table-{kind} table:visibility="{how}">{x}' for x in others)
        group = f"table:table-{kind}-group"
        return f"<table:table-{kind}>{first}{hidden}<{group}>{folded}</{group}>"

    cell = "<table:table-cell><text:p>{}{}</text:p></table:table-cell>"
    rows = ["".join(cell.format(at, column) for column in "abc") for at in range(3)]
    return ods(lines("column", [""] * 3, "collapse") + lines("row", rows, rows_are))


@pytest.mark.parametrize("make", [xlsx_grid, xls_grid, ods_grid])
def test_hidden_rows_and_columns_are_not_shown_unless_folded(make):
    [sheet] = sheets(make(), DATA)
    assert sheet.shown_rows() == {1: {1: ("0a", 1), 3: ("0c", 1)}, 3: {1: ("2a", 1), 3: ("2c", 1)}}
    assert sheet.rows[2] == {1: "1a", 2: "1b", 3: "1c"}


@pytest.mark.parametrize(
    "make",
    [lambda: xlsx_grid(["2a"]), filtered_table, lambda: xls_grid(True), lambda: ods_grid("filter")],
)
def test_a_filter_loses_no_rows(make):
    [sheet] = sheets(make(), DATA)
    assert sheet.shown_rows()[2] == {1: ("1a", 1), 3: ("1c", 1)}


def test_a_stray_far_cell_adds_only_itself():
    assert read(xlsx(far=True)) == {"Shown": SHOWN | {1_048_576: {16_384: "stray"}}}


WHOLE_EXTENT = b"\x94\x01\x10" + bytes.fromhex("00000000 ffff0f00 00000000 ff3f0000")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ods(ods_row("x", 1_048_576, 16_384)), "over the limit of 50,000,000 cells"),
        (zip_of({"xl/workbook.bin": "", "xl/worksheets/1.bin": WHOLE_EXTENT}), "over the limit"),
        (zip_of({"word/document.xml": ""}), "not a workbook"),
        (xlsx()[:-200], "damaged"),
        (edited(xlsx(), (b"</sheetData>", b"")), "damaged"),
        (xls()[:2000], "damaged"),
    ],
    ids=["repeated", "xlsb", "word", "cut", "bad markup", "cut xls"],
)
def test_what_cannot_be_read_gets_one_line(content, message):
    with pytest.raises(InputError, match=rf"\A.*{message}.*\Z"):
        read(content)


@pytest.mark.parametrize("make", [xlsx, xls])
def test_damage_anywhere_is_survived_or_named(make, capsys):
    content, rng, refused = make(), random.Random(0), 0
    for _ in range(40):
        at = rng.randrange(4, len(content))
        try:
            read(content[:at] + rng.randbytes(8) + content[at + 8 :])
        except InputError:
            refused += 1
    assert refused and capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345.0, "General", "123456789012345"),
        (1.005, "0.00", "1.01"),
        (-0.004, "0.00", "0.00"),
        (0.125, "0.0#%", "12.5%"),
        (-1200.5, "$#,##0.00", "-$1,200.50"),
        (-1200.5, "#,##0.00_);[Red]\\(#,##0.00\\)", "(1,200.50)"),
        (1200.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,200.50"),
        (0, '+0;-0;"nil"', "nil"),
        (1200.5, "#,##0.00\\ [$€-407]", "1,200.50 €"),
        (2_450_000, '[>=1000000]0.0,,"M";[>=1000]0,"K";0', "2.5M"),
        (2139, "00000", "02139"),
        (5551234567, "(000) 000-0000", "(555) 123-4567"),
        (12, 'General "kg"', "12 kg"),
        (99_999, "0.00E+00", "1.00E+05"),
        (2.5, "# ?/?", "2 1/2"),
        (0.75, "# ?/8", "6/8"),
        (33058, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Wednesday, July 4, 1990"),
        (33058.75, "DD/MM/YY h:mm AM/PM", "04/07/90 6:00 PM"),
        (33058, 'yyyy"年"m"月"d"日"', "1990年7月4日"),
        (1.5, "[h]:mm", "36:00"),
        (83.45 / 86_400, "m:ss.00", "1:23.45"),
        (1e20, "d mmm", "100000000000000000000"),
        ("Ann", '"Ms "@', "Ms Ann"),
        (5, ";;;", ""),
        (-1200.5, BUILT_IN[8], "($1,200.50)"),
        (0, BUILT_IN[44], "$-"),
    ],
)
def test_format_codes(value, code, text):
    assert shown(value, code) == text
