"""Word files, slide decks and workbooks."""

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from reader_formats.extraction import extract
from tests.documents import texts_of, zip_of
from tests.reader_formats.office_files import deck_of, links, shape

STRICT = 'xmlns="http://purl.oclc.org/ooxml/wordprocessingml/main" xmlns:r="urn:r"'


def word(body, **parts):
    return zip_of(
        {
            "_rels/.rels": links(officeDocument="/w/main.xml"),
            "w/_rels/main.xml.rels": links(image="NULL", **{x: f"{x}.xml" for x in parts}),
            "w/main.xml": f"<document {STRICT}><body>{body}</body></document>",
            **{f"w/{name}.xml": f"<a>{xml}</a>" for name, xml in parts.items()},
        }
    )


def r(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def p(*runs, look=""):
    return f"<p><pPr>{look}</pPr>{''.join(runs)}</p>"


def row(*cells):
    return f"<tr>{''.join(f'<tc>{each}</tc>' for each in cells)}</tr>"


UP, DOWN = '<vertAlign val="superscript"/>', '<vertAlign val="subscript"/>'
BOX = f"<txbxContent>{p(r('Box'))}</txbxContent>"
BODIES = {
    "exponent": (p(r("10"), r("1", UP), r("2", UP), r(" l")), ["10¹² l"]),
    "exponent by a style": (p(r("10"), r("6", '<rStyle val="up"/>')), ["10⁶"]),
    "mark": (p(r("In 1931"), r("2", UP), r(" it opened")), ["In 1931² it opened"]),
    "fraction": (p(r("Take "), r("1", UP), r("/"), r("2", DOWN)), ["Take 1/2"]),
    "equation": (p(f"<oMath><f><num>{r(1)}</num><den>{r('a+b')}</den></f></oMath>"), ["1/(a+b)"]),
    "symbol": (p(r("5 "), '<r><sym font="Symbol" char="F06D"/></r>', r("g")), ["5 µg"]),
    "symbol font": (p(r("5 "), r("W", '<rFonts ascii="Symbol"/>')), ["5 Ω"]),
    "unseen": (
        p(r("a", "<strike/>"), r("b", "<vanish/>"), r("c", '<rStyle val="gone"/>'))
        + p(f"<moveFrom>{r('d')}</moveFrom>", r("Ann", '<strike val="0"/>')),
        ["Ann"],
    ),
    "a deleted paragraph mark": (
        p(r("Ann met "), look="<rPr><del/></rPr>") + p(r("Bob")),
        ["Ann met Bob"],
    ),
    "markup as text": (p(r("&lt;b>1 &amp;lt; 2"), look="<pStyle/>"), ["<b>1 &lt; 2"]),
    "box": (
        p(r("Ann "), f"<r><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></r>", r("left")),
        ["Ann left", "Box"],
    ),
    "field": (p("<r><instrText>REF a</instrText></r>", r("8")), ["8"]),
    "table": (
        "<tbl>"
        + row(p(r("Boat", "<b/>")), p(r("Crew", "<b/>")))
        + row('<tcPr><vMerge val="restart"/></tcPr>' + p(r("Dunlin")), p(r("Ann")) + p(r("Bob")))
        + row("<tcPr><vMerge/></tcPr>", p(r("Eve")))
        + "</tbl>",
        ["Boat | Crew", "Boat: Dunlin | Crew: Ann; Bob", "Boat: Dunlin | Crew: Eve"],
    ),
}
STYLES = f"""<style styleId="up"><rPr>{UP}</rPr></style>
    <style styleId="hidden"><rPr><vanish/></rPr></style>
    <style styleId="gone"><basedOn val="hidden"/></style>"""


@pytest.mark.parametrize("case", BODIES)
def test_a_word_file_is_read_as_it_is_shown(tmp_path, case):
    assert texts_of(tmp_path / "a.docx", word(BODIES[case][0], styles=STYLES)) == BODIES[case][1]


def test_clauses_are_counted_as_word_counts_them(tmp_path):
    level = '<lvl ilvl="{}"><start val="{}"/><numFmt val="{}"/><lvlText val="{}"/></lvl>'
    levels = level.format(0, 7, "decimal", "%1.") + level.format(1, 1, "lowerRoman", "%1(%2)")
    numbering = f"""<abstractNum abstractNumId="0">{levels}</abstractNum>
        <num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="0"/>
        <lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>"""
    body = "".join(
        p(r("A"), look=f'<numPr><ilvl val="{depth}"/><numId val="{name}"/></numPr>')
        for name, depth in ("10", "11", "11", "10", "11", "20", "00")
    )
    expected = ["7. A", "7(i) A", "7(ii) A", "8. A", "8(i) A", "1. A", "A"]
    assert texts_of(tmp_path / "a.docx", word(body, numbering=numbering)) == expected


def test_notes_and_margins_follow_the_body_once(tmp_path):
    margins = {"header1": p(r("Draft")), "header2": p(r("Draft")), "footer": p(r("Page 1 of 2"))}
    content = word(p(r("Ann")), footnotes=p(r("A note")), **margins)
    assert texts_of(tmp_path / "a.docx", content) == ["Ann", "A note", "Draft", "Page 1 of 2"]


def test_a_deck_gives_its_shown_slides_with_titles_first_and_notes_last(tmp_path):
    shapes = shape([("10", ""), ("6", "up")]) + shape("3", placeholder='type="sldNum"')
    shapes += shape("Tanks", placeholder='type="title"')
    order = "".join(f'<sldId id="9" r:id="slide{n}"/>' for n in (3, 2, 1))
    parts = {
        "_rels/.rels": links(officeDocument="deck.xml"),
        "deck.xml": f"<a {STRICT}><sldIdLst>{order}</sldIdLst></a>",
        "_rels/deck.xml.rels": links(slide1="1.xml", slide2="2.xml", slide3="3.xml"),
        "_rels/1.xml.rels": links(notesSlide="notes.xml"),
        "1.xml": f"<sld><spTree>{shapes}</spTree></sld>",
        "2.xml": f'<sld show="0">{shape("no")}</sld>',
        "3.xml": "<sld><pic/></sld>",
        "notes.xml": shape("Say so"),
    }
    assert texts_of(tmp_path / "a.pptx", zip_of(parts)) == ["Tanks", "10⁶", "Say so"]
    paragraphs, (warning,), _ = extract(tmp_path / "a.pptx")
    assert paragraphs[0].is_heading and paragraphs[0].places == [(0, 3)] and "slide 1;" in warning


SLIDES = {  # the shapes' boxes, in reading order
    "one column": [(0, 0, 50, 9), (0, 10, 50, 9), (0, 30, 50, 9), (0, 39, 50, 9)],
    "two columns": [(0, 0, 40, 9), (0, 9, 40, 50), (50, 0, 40, 9), (50, 9, 40, 50)],
    "columns between wide shapes": [
        *[(0, 0, 90, 9), (0, 10, 40, 9), (0, 25, 40, 30)],
        *[(50, 10, 40, 9), (50, 25, 40, 30), (0, 60, 90, 9)],
    ],
    "labels at the left": [(0, 1, 20, 9), (30, 0, 60, 20), (0, 21, 20, 9), (30, 20, 60, 20)],
}


@pytest.mark.parametrize("case", SLIDES)
def test_a_slide_is_read_in_the_order_in_which_its_shapes_stand(tmp_path, case):
    shapes = [shape(str(number), box) for number, box in enumerate(SLIDES[case])]
    expected = [str(number) for number in range(len(shapes))]
    for stacked in (shapes, shapes[::-1], shapes[::2] + shapes[1::2]):
        assert texts_of(tmp_path / "a.pptx", deck_of(stacked)) == expected


def test_a_placeholder_stands_where_its_layout_or_master_has_it(tmp_path):
    date, body = 'type="dt" idx="10"', 'idx="1"'
    shapes = [shape("4 July", None, date), shape("Body", None, body), shape("Top", (0, 5, 50, 9))]
    layout = shape("", (0, 20, 50, 9), body) + shape("", None, date)
    content = deck_of(shapes, layout, master=shape("", (0, 90, 50, 9), 'type="dt" idx="2"'))
    assert texts_of(tmp_path / "a.pptx", content) == ["Top", "Body", "4 July"]


def test_a_workbooks_struck_and_hidden_cells_are_left_out_and_folded_ones_are_not(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    day = CellRichText(TextBlock(InlineFont(strike=True), "Monday"), " Friday")
    for cells in ([day, "no"], ["no"], ["no"], ["Ann"]):
        sheet.append(cells)
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[2].hidden = True
    sheet["A3"].font = openpyxl.styles.Font(strike=True)
    sheet.row_dimensions.group(4, hidden=True)
    book.save(tmp_path / "a.xlsx")
    assert [x.text for x in extract(tmp_path / "a.xlsx").paragraphs] == ["Sheet", "Friday", "Ann"]


def test_a_workbooks_rows_are_read_with_their_header(tmp_path):
    book = openpyxl.Workbook()
    for cells in (["Catches"], [], ["Boat", "Week 1", 2024], ["Dunlin", None, 0.5]):
        book.active.append(cells)
    book.active["C4"].number_format = "0%"
    book.create_sheet("Crew").append(["Name", "Role", "Port"])
    book["Crew"].append(["Ann", "Skipper"])
    book.save(tmp_path / "a.xlsx")
    assert [(x.text, x.places[0][1]) for x in extract(tmp_path / "a.xlsx").paragraphs] == [
        ("Sheet", 1),
        ("Catches", 1),
        ("Boat | Week 1 | 2024", 3),
        ("Boat: Dunlin | 2024: 50%", 4),
        ("Crew", 1),
        ("Name | Role | Port", 1),
        ("Name: Ann | Role: Skipper", 2),
    ]
