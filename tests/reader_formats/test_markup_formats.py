"""HTML, Markdown and EPUB."""

import pytest

from carc_reader import InputError, read_text
from reader_formats.extraction import extract
from tests.documents import texts_of, zip_of

PAGES = {
    "exponents": (
        "10<sup>6</sup> l, 3 m<sup>2</sup>, 2<sup>-k</sup>, 10<sup>−3</sup>, the 4<sup>th</sup>",
        ["10⁶ l, 3 m², 2^-k, 10⁻³, the 4th"],
    ),
    "lowered": ("CO<sub>2</sub> and 101<sub>2</sub>", ["CO2 and 101₂"]),
    "fraction": ("Take 1<sup>1</sup>/<sub>2</sub> cups", ["Take 1 1/2 cups"]),
    "raised by a style": (
        '<style>.up { vertical-align: super }</style>10<i class="up">6</i>',
        ["10⁶"],
    ),
    "formula": ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac>", ["1/x²"]),
    "marks": (
        'In 1931<sup>2</sup> it opened.<sup>[1]</sup> Ann<a href="#n3">[3]</a> left.<sup>4,5</sup>',
        ["In 1931² it opened.[1] Ann left.⁴,⁵"],
    ),
    "struck": (
        'On <s>Monday</s> <del>or</del> <i style="text-decoration: line-through">so</i> Friday',
        ["On Friday"],
    ),
    "hidden": (
        "<style>.old, #x { display: none } @media print { p { display: none } }</style>"
        '<p class="a old">1<p id=x>2<p style="VISIBILITY:hidden">3<p style="font-size:0">4'
        '<p style="opacity:0">5<p style="display:none !important">6<p>Ann<template>7</template>',
        ["Ann"],
    ),
    "hidden on a screen": (
        "<style>@media screen { .a { display: none } }</style><p class=a>1<p>Ann",
        ["Ann"],
    ),
    "shown again": (
        '<style>p { display: none } .on { display: block }</style><p>1<p class="on">Ann',
        ["Ann"],
    ),
    "folded": (
        "<details><summary>A</summary>B</details><p hidden=until-found>C"
        '<p><a aria-controls="d"></a><p id=d hidden>D<p style="font-size:0"><b>E</b>',
        ["A", "B", "C", "D", "E"],
    ),
    "after the end": ("<body>A</body></html><p>B", ["A", "B"]),
    "unclosed nav": ("<nav><a>Home</a><p>A", ["Home", "A"]),
    "unclosed fonts": ("<font size=2>A " * 2100 + "<p>B", ["A " * 2099 + "A", "B"]),
    "deep": ("<div>" * 3000 + "A<p>B", ["A", "B"]),
    "numbers": (
        "<ol start=7><li><p>A<ol type=a><li>B</ol><li>C</ol>",
        ["7. A", "a. B", "8. C"],
    ),
    "terms": (
        "<dl><dt>Keel<dd><p>A spine<dt>Bow<dd>A front</dl>",
        ["Keel: A spine", "Bow: A front"],
    ),
    "form": (
        "Port: <input value=Kelmouth> <select><option>A<option selected>B",
        ["Port: Kelmouth B"],
    ),
    "merged cells": (
        "<table><tr><th rowspan=2>Boat<th colspan=2>Catch<tr><th>2020<th>2021"
        "<tr><td rowspan=2><p>Dunlin<td>1<td>2<tr><td><td>4</table>",
        [
            "Boat | Catch",
            "Boat | 2020 | 2021",
            "Boat: Dunlin | Catch 2020: 1 | Catch 2021: 2",
            "Boat: Dunlin | Catch 2021: 4",
        ],
    ),
    "empty corner": (
        "<table><tr><td><th>Toll<tr><th>Car<td>2<tr><th>Van<td>3</table>",
        ["Toll", "Car | Toll: 2", "Van | Toll: 3"],
    ),
    "names and values": (
        "<table><tr><th>Port<td>Kelmouth<tr><th>Built<td>1931</table>",
        ["Port: Kelmouth", "Built: 1931"],
    ),
    "layout": ("<table><tr><td>Menu<td><h1>A</h1><p>B<p>C</table>", ["Menu", "A", "B", "C"]),
}
MARKDOWN = {
    "struck": ("On ~~Monday~~ Friday, ~5 to ~6 <!-- no --> `~~a~~`", ["On Friday, ~5 to ~6 ~~a~~"]),
    "inline HTML": ('10<sup>6</sup> <span style="display:none">no</span>', ["10⁶"]),
    "deep list": ("".join(f"{'  ' * n}- {n}x\n" for n in range(30)), [f"{n}x" for n in range(30)]),
    "notes": ("In 1931[^a].\n\n[^a]: Or so.", ["In 1931.", "Or so."]),
    "a tag's name": ("Use <script> with care.\n\nAnn", ["Use <script> with care.", "Ann"]),
    "a block left open": ("<div hidden>\n\nno\n\n</div>\n\nAnn", ["Ann"]),
    "terms": ("Keel\n: A spine", ["Keel: A spine"]),
    "picture": ("![A map of the pier](a.png)\n\nAnn", ["Ann"]),
}


@pytest.mark.parametrize("case", PAGES)
def test_a_page_is_read_as_it_is_shown(tmp_path, case):
    assert texts_of(tmp_path / "a.html", PAGES[case][0]) == PAGES[case][1]


@pytest.mark.parametrize("case", MARKDOWN)
def test_markdown_is_read_as_it_is_shown(tmp_path, case):
    assert texts_of(tmp_path / "a.md", MARKDOWN[case][0]) == MARKDOWN[case][1]


def test_markdown_as_a_context_keeps_its_offsets_without_what_is_unseen(tmp_path):
    (tmp_path / "a.md").write_text("On ~~Monday~~ <!-- x --> Friday `~~a~~`")
    assert read_text(tmp_path / "a.md") == "On" + " " * 23 + "Friday `~~a~~`"


def test_markdown_knows_its_lines_after_code_comments_and_html(tmp_path):
    text = "---\nby: A\n---\n<!--\n\n-->\n```\nB\n```\n<div>\nC\n</div>\n\n- D\n\n  E\n\n> F"
    (tmp_path / "a.md").write_text(text)
    found = {x.text: x.places[0][1] for x in extract(tmp_path / "a.md").paragraphs}
    assert found == {"by: A": 2, "B": 8, "C": 11, "D": 14, "E": 16, "F": 18}


def book(**more):
    items = "".join(f'<item id="{x}" href="{x}%20.xhtml"/>' for x in "abc")
    spine = "".join(f'<itemref idref="{x}"/>' for x in "bca")
    head = '<head><title>no</title><script/><link href="s.css"/></head>'
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="in/book.opf"/></container>',
        "in/book.opf": f"<package>{items}{spine}</package>",
        "in/s.css": ".old { display: none }",
        "in/a .xhtml": f'<html>{head}<p>Zürich<span epub:type="pagebreak">7</span></p></html>',
        "in/b .xhtml": f'<html>{head}<p>Ann</p><p class="old">no</p></html>',
    }
    return zip_of(parts | {f"META-INF/{name}.xml": text for name, text in more.items()})


def test_a_book_is_read_in_the_order_of_its_spine(tmp_path):
    assert texts_of(tmp_path / "a.epub", book()) == ["Ann", "Zürich"]
    assert extract(tmp_path / "a.epub").warnings == ["its chapter 'in/c .xhtml' is missing"]
    with pytest.raises(InputError, match="DRM"):
        texts_of(
            tmp_path / "a.epub", book(encryption='<a><CipherReference URI="in/b .xhtml"/></a>')
        )
