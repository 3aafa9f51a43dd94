"""A workbook as a document: the same text from each format."""

import io

import openpyxl
import pytest
import xlsxwriter

from carc_reader import InputError
from reader_formats.extraction import extract
from tests.documents import texts_of, zip_of
from tests.reader_formats.office_files import WRITERS, Cell, ods, ods_row, xlsx_of


def bold(*texts):
    return [Cell(text, "bold") for text in texts]


BOATS = [["Boat", "Crew", "Built"], ["Dunlin", "Ann", 1995]]
BOATS_READ = ["Boat | Crew | Built", "Boat: Dunlin | Crew: Ann | Built: 1995"]
PIERS = [["Pier", "Maker", "Length"], ["North", "Ida", 240]]
PIERS_READ = ["Pier | Maker | Length", "Pier: North | Maker: Ida | Length: 240"]
CREWS = [["Boat", "Crew", "Port"], ["Dunlin", "Ann", "Orness"]]
CREWS_READ = ["Boat | Crew | Port", "Boat: Dunlin | Crew: Ann | Port: Orness"]
SHEETS = {
    "raised": ([[[("In 1931", ""), ("2", "up"), (", 10", ""), ("6", "up")]]], ["In 1931², 10⁶"]),
    "lowered": ([[[("CO", ""), ("2", "down"), (" 101", ""), ("2", "down")]]], ["CO2 101₂"]),
    "struck": ([[Cell(90, "struck"), [("$", ""), ("80", "struck"), ("70", "")]]], ["$70"]),
    "stacked": ([*BOATS, [], *PIERS], BOATS_READ + PIERS_READ),
    "stacked under a title": ([*BOATS, [], ["Piers"], *PIERS], [*BOATS_READ, "Piers", *PIERS_READ]),
    "stacked with no gap": ([*BOATS, bold(*PIERS[0]), PIERS[1]], BOATS_READ + PIERS_READ),
    "words under a bold header": ([*BOATS, [], bold(*CREWS[0]), CREWS[1]], BOATS_READ + CREWS_READ),
    "in doubt": (
        [*CREWS, [], ["Pier", "Maker", "Town"], ["North", "Ida", "Tarvik"]],
        [*CREWS_READ, "Pier | Maker | Town", "North | Ida | Tarvik"],
    ),
    "names and values below": ([*BOATS, [], ["Master", "Ida"]], [*BOATS_READ, "Master | Ida"]),
    "gaps in one table": ([BOATS[0], [], BOATS[1], [], BOATS[1]], [*BOATS_READ, BOATS_READ[1]]),
    "a lone row between gaps": (
        [*BOATS, [], BOATS[1], [], *PIERS],
        BOATS_READ + BOATS_READ[1:] + PIERS_READ,
    ),
    "a number like a year after a gap": (
        [*PIERS, [], ["South", "Eve", 2000], PIERS[1]],
        [*PIERS_READ, "Pier: South | Maker: Eve | Length: 2000", PIERS_READ[1]],
    ),
    "a gap in a table of words": (
        [bold(*CREWS[0]), CREWS[1], [], CREWS[1], CREWS[1]],
        CREWS_READ + 2 * CREWS_READ[1:],
    ),
    "sections of one table": (
        [bold(*CREWS[0]), bold("Old"), CREWS[1], [], bold("New"), CREWS[1]],
        [CREWS_READ[0], "Old", CREWS_READ[1], "New", CREWS_READ[1]],
    ),
    "a bold row of data": ([*CREWS, bold(*CREWS[1]), CREWS[1]], CREWS_READ + 2 * CREWS_READ[1:]),
    "merged down": (
        [BOATS[0], [Cell("Dunlin", height=2), "Ann", 1995], [None, "Bob", 2003]],
        [*BOATS_READ, "Boat: Dunlin | Crew: Bob | Built: 2003"],
    ),
    "a header of two rows": (
        [
            [Cell("Boat", height=2), Cell("From", width=2), None, Cell("To", width=2), None],
            [None, "Port", "Time", "Port", "Time"],
            ["Tern", "Orness", "8:15", "Tarvik", "9:30"],
        ],
        [
            "Boat | From | To",
            "Boat | Port | Time | Port | Time",
            "Boat: Tern | From Port: Orness | From Time: 8:15 | To Port: Tarvik | To Time: 9:30",
        ],
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("case", SHEETS)
def test_a_sheet_is_read_as_it_is_shown(tmp_path, case, suffix):
    rows, expected = SHEETS[case]
    assert texts_of(tmp_path / f"a.{suffix}", WRITERS[suffix](rows)) == ["Shown", *expected]


def written(write):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        write(book.add_worksheet("Shown"))
    return file.getvalue()


def test_text_boxes_follow_the_cells(tmp_path):
    def write(sheet):
        sheet.write("A9", "Ann")
        sheet.insert_textbox("C2", "In 1931\n2 piers")

    box = "<draw:frame><draw:text-box><text:p>In 1931</text:p><text:p>2 piers</text:p>"
    shapes = f"<table:shapes>{box}</draw:text-box></draw:frame></table:shapes>"
    for name, content in ("a.xlsx", written(write)), ("a.ods", ods(shapes + ods_row("Ann"))):
        assert texts_of(tmp_path / name, content) == ["Shown", "Ann", "In 1931", "2 piers"]


def by_openpyxl():
    sheet = (book := openpyxl.Workbook()).create_sheet("Shown")
    sheet.append([4, "=A1*2"])
    book.save(file := io.BytesIO())
    return file.getvalue()


def by_open_document():
    cells = '<table:table-cell office:value="4"/><table:table-cell table:formula="of:=[.A1]*2"/>'
    return ods(f"<table:table-row>{cells}</table:table-row>")


@pytest.mark.parametrize("make", [by_openpyxl, by_open_document, lambda: xlsx_of([[4, "=A1*2"]])])
def test_a_formula_with_no_saved_result_is_named(tmp_path, make):
    assert texts_of(tmp_path / "a.xlsx", make()) == ["Shown", "4"]
    assert "sheet 'Shown', from row 1: formulas" in extract(tmp_path / "a.xlsx").warnings[0]


def test_too_many_cells_are_refused_before_any_is_parsed(tmp_path):
    parts = {
        "xl/workbook.xml": '<a xmlns:r="r"><sheets><sheet r:id="1"/></sheets></a>',
        "xl/_rels/workbook.xml.rels": '<a><Relationship Id="1" Target="1.xml"/></a>',
        "xl/1.xml": "</v>" * 1_000_001,
    }
    with pytest.raises(InputError, match="over the limit of 1,000,000 cells"):
        texts_of(tmp_path / "a.xlsx", zip_of(parts))
