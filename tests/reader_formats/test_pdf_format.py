import pytest

from carc_reader import InputError
from reader_formats.extraction import extract
from tests.documents import at, drawn_pdf, texts_of

SCAN = "q 400 0 0 400 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q\n"
LEFT = ["The pier was built by a man", "who came to the town in May", "and did not go home at all."]
RIGHT = [
    "The lamp was lit by a woman",
    "who rowed out to it at dusk",
    "and came back in the night.",
]
PIERS = ["Pier", "Maker", "Length"], ["North", "Ida", "240"]
PIERS_READ = ["Pier | Maker | Length", "Pier: North | Maker: Ida | Length: 240"]


def rows(*lines, top=300, font="F", step=120):
    return "".join(
        at(30 + step * x, top - 16 * y, text, 10, font)
        for y, cells in enumerate(lines)
        for x, text in enumerate(cells)
        if text
    )


def column(lines, x=30, top=300):
    return "".join(at(x, top - 12 * y, text, 10) for y, text in enumerate(lines))


PAGES = {
    "exponent": (at(30, 300, "It holds 10") + at(109.2, 305, "6", 8), ["It holds 10⁶"]),
    "exponent by rise": ("BT /F 12 Tf 30 300 Td (It is 10) Tj 4 Ts (6) Tj ET", ["It is 10⁶"]),
    "mark": (
        at(30, 300, "In 1931") + at(80.4, 305, "2", 8) + at(92, 300, "it opened."),
        ["In 1931² it opened."],
    ),
    "fraction": (
        at(30, 300, "Add 2") + at(67, 305, "1", 7) + at(67, 297, "4", 7) + at(80, 300, "cups"),
        ["Add 2 1/4 cups"],
    ),
    "symbol": (at(30, 300, "5") + at(44, 300, "m", font="S") + at(51, 300, "g"), ["5 µg"]),
    "accent": (at(30, 300, "Z") + at(37.2, 300, r"\310") + at(37.2, 300, "urich"), ["Zürich"]),
    "struck": (at(30, 300, "On Monday Friday") + "51 303 44 0.6 re f", ["On Friday"]),
    "underlined": (at(30, 300, "On Monday") + "51 298 44 0.6 re f", ["On Monday"]),
    "unseen": (
        at(30, 300, "Ann")
        + at(30, 280, "white", state="1 g")
        + at(30, 260, "invisible", state="3 Tr")
        + at(500, 240, "outside"),
        ["Ann"],
    ),
    "white on black": ("20 290 90 30 re f " + at(30, 300, "Ann", state="1 g"), ["Ann"]),
    "read by OCR": (SCAN + at(30, 300, "Ann", state="3 Tr"), ["Ann"]),
    "columns": (column(LEFT) + column(RIGHT, 220), [" ".join(LEFT), " ".join(RIGHT)]),
    "columns by row": (
        rows(*zip(LEFT, RIGHT, strict=True), step=190),
        [" ".join(LEFT), " ".join(RIGHT)],
    ),
    "from the bottom up": (
        "".join(reversed(column(LEFT).splitlines(keepends=True))),
        [" ".join(LEFT)],
    ),
    "table with a gap": (
        rows(["Boat", "Crew", "Built"], ["Dunlin", "", "1995"], ["Sea Pink", "Ann", "2004"]),
        [
            "Boat | Crew | Built",
            "Boat: Dunlin | Built: 1995",
            "Boat: Sea Pink | Crew: Ann | Built: 2004",
        ],
    ),
    "table by columns": (
        column(["Boat", "Dunlin", "Heron"]) + column(["Built", "1995", "1987"], 200),
        ["Boat | Built", "Boat: Dunlin | Built: 1995", "Boat: Heron | Built: 1987"],
    ),
    "names at the left over numbers at the right": (
        rows(["Boat", "Built", "Length"], step=48)
        + "".join(at(x, 284, text, 10) for x, text in ((30, "Tern"), (98, "1995"), (160, "9"))),
        ["Boat | Built | Length", "Boat: Tern | Built: 1995 | Length: 9"],
    ),
    "numbers nearer to the next name": (
        rows(["Crew", "Age", "Salary"], step=60)
        + "".join(at(x, 284, text, 10) for x, text in ((30, "Ann"), (136, "41"), (174, "52000"))),
        ["Crew | Age | Salary", "Crew: Ann | Age: 41 | Salary: 52000"],
    ),
    "stacked tables": (
        rows(["Boat", "Crew", "Built"], ["Tern", "Ann", "1995"], [], *PIERS),
        ["Boat | Crew | Built", "Boat: Tern | Crew: Ann | Built: 1995", *PIERS_READ],
    ),
    "stacked tables with bold headers": (
        rows(["Boat", "Crew", "Port"], font="B")
        + rows(["Tern", "Ann", "Orness"], top=284)
        + rows(PIERS[0], top=268, font="B")
        + rows(PIERS[1], top=252),
        ["Boat | Crew | Port", "Boat: Tern | Crew: Ann | Port: Orness", *PIERS_READ],
    ),
    "numbered lines": (
        column("123456") + column(LEFT + RIGHT, 70),
        [" ".join(LEFT + RIGHT), "1 | 2 | 3 | 4 | 5 | 6"],
    ),
    "a lone 1": (at(30, 300, "Boats lost") + at(30, 30, "1"), ["Boats lost", "1"]),
    "empty corner": (
        rows(["", "Car", "Van"], ["Toll", "2", "3"], ["Fine", "8", "9"]),
        ["Car | Van", "Toll | Car: 2 | Van: 3", "Fine | Car: 8 | Van: 9"],
    ),
}


@pytest.mark.parametrize("case", PAGES)
def test_a_page_is_read_as_it_is_shown(tmp_path, case):
    assert texts_of(tmp_path / "a.pdf", drawn_pdf(PAGES[case][0])) == PAGES[case][1]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["", "0 1 -1 0 400 0 cm", "-1 0 0 -1 400 400 cm"])
def test_a_turned_page_is_read_in_order(tmp_path, rotation, turn):
    content = drawn_pdf(f"{turn} {column(LEFT + RIGHT)}", entries=f"/Rotate {rotation}")
    assert texts_of(tmp_path / "a.pdf", content) == [" ".join(LEFT + RIGHT)]


def test_what_was_typed_in_follows_its_label(tmp_path):
    field = "<< /Subtype /Widget /FT /Tx /T (a) /V (Kelmouth) /Rect [110 296 300 312] >>"
    content = drawn_pdf(at(30, 300, "Home port:"), entries=f"/Annots [{field}]")
    assert texts_of(tmp_path / "a.pdf", content) == ["Home port: Kelmouth"]


@pytest.mark.parametrize("height", [200, 30])
def test_lines_that_differ_only_in_digits_all_stay(tmp_path, height):
    totals = [f"The total due is {n} euros." for n in (1, 2, 30)]
    pages = (at(30, 370, "Invoice") + at(30, height, each) for each in totals)
    assert texts_of(tmp_path / "a.pdf", drawn_pdf(*pages)) == ["Invoice", *totals]


@pytest.mark.parametrize(("first", "kept"), [(1, []), (41, ["41", "42", "43"])])
def test_a_sentence_runs_past_a_head_a_note_and_a_pages_number(tmp_path, first, kept):
    """A number that is not the page's place may as well be an invoice's."""
    pages = [
        at(30, 380, "Harbours", 10) + at(350, 380, first + n, 10) + column([line])
        for n, line in enumerate(LEFT)
    ]
    pages[0] += at(30, 100, "* Or so.", 8)
    assert texts_of(tmp_path / "a.pdf", drawn_pdf(*pages)) == [
        "Harbours",
        *kept[:1],
        " ".join(LEFT),
        "* Or so.",
        *kept[1:],
    ]


@pytest.mark.parametrize("repeats_header", [False, True])
def test_a_table_keeps_its_header_and_every_row_over_pages(tmp_path, repeats_header):
    years = [[str(1900 + n), str(n)] for n in range(66)]
    heads = [[["Year", "Boats"]] if repeats_header or not n else [] for n in range(3)]
    pages = (rows(*heads[n], *years[22 * n : 22 * n + 22], top=380) for n in range(3))
    expected = ["Year | Boats", *(f"Year: {year} | Boats: {count}" for year, count in years)]
    assert texts_of(tmp_path / "a.pdf", drawn_pdf(*pages)) == expected


def test_scanned_pages_are_named(tmp_path):
    pages = at(30, 300, "Ann."), SCAN, SCAN + at(30, 9, "Scanned"), "", SCAN
    assert texts_of(tmp_path / "a.pdf", drawn_pdf(*pages)) == ["Ann.", "Scanned"]
    assert "on pages 2–3, 5;" in extract(tmp_path / "a.pdf").warnings[0]
    with pytest.raises(InputError, match="page 1; a scan needs OCR"):
        texts_of(tmp_path / "a.pdf", drawn_pdf(SCAN))
