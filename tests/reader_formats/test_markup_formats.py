"""HTML, Markdown and EPUB."""

import pytest

from carc_reader import InputError, read_text
from carc_reader.documents.walking import is_unchanged, walk
from reader_core.files.writing import write_text
from reader_formats import archive
from reader_formats.extraction import extract
from tests.documents import book_parts, texts_of, zip_of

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
        ["In 1931² it opened.[1] Ann[3] left.⁴,⁵"],
    ),
    "a power of any number": ("1024<sup>2</sup> bytes, 10<sup>11</sup>", ["1024² bytes, 10¹¹"]),
    "a power before a slash": ("10<sup>3</sup>/4 m<sup>2</sup>/s", ["10³/4 m²/s"]),
    "a power of a power": ("2<sup>2<sup>3</sup><i hidden>7</i></sup>", ["2^2³"]),
    "two linked marks": ("<sup><a href=#a>1</a></sup>" * 2, ["¹ ¹"]),
    "a power in code": ("<pre>10<sup>6</sup><div>7</div>8<br>9</pre>", ["10⁶ 7", "8", "9"]),
    "nudged words": ('Press <b style="position:relative;top:-3px">Save</b>', ["Press Save"]),
    "a sheet that is not opened": (
        "<link rel=stylesheet href=a.css>10<i class=a>11</i> B<i class=b>ob</i>",
        ["10 11 Bob"],
    ),
    "a variable": ("<style>.a { display: var(--b) }</style><p class=a><span>1</span>2", ["1 2"]),
    "a nested rule": (
        "<style>.a { b { display: block } }</style><p class=a>1<b class=c>2",
        ["1 2"],
    ),
    "a first letter": ("<style>b::first-letter { display: none }</style><b>Ann</b>", ["Ann"]),
    "a reversed list": ("<ol reversed><li>A<li>B</ol>", ["2. A", "1. B"]),
    "one number in two runs": (
        "<style>b, i { font-size: 9px } .up { position: relative; top: -0.33em }</style>"
        "<b>19</b><i>31</i>, 10<b class=up>2</b><i class=up>4</i>, $9<b>99</b>",
        ["1931, 10²⁴, $9 99"],
    ),
    "blocks by a style": (
        "<style>.plan span{display:block}</style><p class=plan><span>$10</span><span>20 users",
        ["$10", "20 users"],
    ),
    "items on a wide screen": (
        "<style>@layer a { @media (min-width: 40em) { .md\\:grid { display: grid } } }"
        "@media (max-width: 40em) { b { display: none } }</style><p class=md:grid><b>1</b><b>2",
        ["1", "2"],
    ),
    "a side note": (
        'It opened in 1931<span style="float:right">20 came</span> and shut.<p>Ann',
        ["It opened in 1931 and shut.", "20 came", "Ann"],
    ),
    "a large initial": ('<b style="float:left">T</b>he pier', ["The pier"]),
    "padded words": (
        "<style>b { padding: 0 4px }</style>(<b>red</b><b>blue</b>).",
        ["(red blue)."],
    ),
    "a block in line": ('It <div style="display:inline">shut</div>.', ["It shut."]),
    "important": (
        "<style>.a { display: none !important } #b, .a.open { display: block }</style>"
        '<p class=a id=b style="display:block">1<p>Ann',
        ["Ann"],
    ),
    "a tip": (
        "<style>.tip { display: none } a:hover .tip { display: block }</style>"
        "In <a>1931<i class=tip>20 came</i></a> it shut",
        ["In 1931 it shut", "20 came"],
    ),
    "seen in what is not": (
        '<p style="visibility:hidden"><b style="visibility:visible">Ann',
        ["Ann"],
    ),
    "a term with a hidden meaning": ("<dl><dt>Keel<dd hidden>no</dl>", ["Keel"]),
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
    "items with marks": (
        "<table><tr><th>Spoken<td><p>English<sup>[n 2]</sup><p>Māori<sup>*</sup><p>Sign (2006)"
        "<p>Or so.<sup>[3]</sup><p>More</table>",
        ["Spoken: English[n 2]; Māori*; Sign (2006); Or so.[3] More"],
    ),
    "layout": ("<table><tr><td>Menu<td><h1>A</h1><p>B<p>C</table>", ["Menu", "A", "B", "C"]),
}
MARKDOWN = {
    "struck": ("On ~~Monday~~ Friday, ~5 to ~6 <!-- no --> `~~a~~`", ["On Friday, ~5 to ~6 ~~a~~"]),
    "inline HTML": ('10<sup>6</sup> <span style="display:none">no</span>', ["10⁶"]),
    "deep list": ("".join(f"{'  ' * n}- {n}x\n" for n in range(30)), [f"{n}x" for n in range(30)]),
    "notes": ("In 1931[^a].\n\n[^a]: Or so.", ["In 1931¹.", "1. Or so."]),
    "a tag's name": ("Use <script> with care.\n\nAnn", ["Use <script> with care.", "Ann"]),
    "a tag's name, and its end in code": (
        "<script name> runs.\n\n*Ann* has `</script>`.",
        ["<script name> runs.", "Ann has </script>."],
    ),
    "a tag closed paragraphs later": (
        "Use <template> here.\n\nAnn\n\nEnd with </template>.",
        ["Use <template> here.", "Ann", "End with ."],
    ),
    "a real script": ("<script>\nif (a <b) c\n\n</script>\n\nAnn", ["Ann"]),
    "tags with no end": ("| a |\n|-|\n| 1<br>2 <font color=red>3 |", ["a", "1 2 3"]),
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


@pytest.mark.parametrize(
    "tag",
    [
        *("<script name>", "<STYLE>", "<textarea rows=2>", "<title>", "<plaintext>", "<iframe>"),
        *("<template id=a>", "<select>", "<svg>", "<xmp>", "<!--", "<?php", "<![CDATA["),
    ],
)
@pytest.mark.parametrize("before", ["", "Run "])
def test_a_tag_that_prose_names_swallows_nothing(tmp_path, before, tag):
    text = f"{before}{tag} to start.\n\nThe *code* is 7."
    assert texts_of(tmp_path / "a.md", text) == [f"{before}{tag} to start.", "The code is 7."]


def test_a_placeholder_is_text(tmp_path):
    text = "Copy <file> to <your folder>, or <sup> and <source>."
    assert texts_of(tmp_path / "a.md", text) == [text]


def test_markdown_as_a_context_keeps_its_offsets_without_what_is_unseen(tmp_path):
    (tmp_path / "a.md").write_text("On ~~Monday~~ <!-- x --> Friday `~~a~~`")
    assert read_text(tmp_path / "a.md") == "On" + " " * 23 + "Friday `~~a~~`"


def test_markdown_knows_its_lines_after_code_comments_and_html(tmp_path):
    text = "---\nby: A\n---\n<!--\n\n-->\n```\nB\n```\n<div>\nC\n</div>\n\n- D\n\n  E\n\n> F"
    (tmp_path / "a.md").write_text(text)
    found = {x.text: x.places[0][1] for x in extract(tmp_path / "a.md").paragraphs}
    assert found == {"by: A": 2, "B": 8, "C": 11, "D": 14, "E": 16, "F": 18}


def test_markdown_knows_the_lines_of_repeated_and_marked_up_words(tmp_path):
    text = "[a]: A\n\né `b\nc`\nA\n\n| A |\n|-|\n| &#65; |\n\n```\n\nA\n```\n**A**"
    (tmp_path / "a.md").write_text(text)
    lines = [[line for _, line in x.places] for x in extract(tmp_path / "a.md").paragraphs]
    assert lines == [[3, 5], [7], [9], [13], [15]]


XHTML = {
    "CDATA": ("<p>If <![CDATA[1 <b> 2 &amp; <i/>]]> then</p>", ["If 1 <b> 2 &amp; <i/> then"]),
    "CDATA in a style": ("<style><![CDATA[p > b { display: none }]]></style><p>A<b>1</b>", ["A"]),
    "two types": (
        'In 19<i epub:type="x pagebreak">7</i> 31<a epub:type="noteref x">2</a>',
        ["In 19 31²"],
    ),
    "prefixes": (
        '<p xmlns:o="http://www.idpf.org/2007/ops" xmlns:m="http://www.w3.org/1998/Math/MathML">'
        '<i o:type="pagebreak">7</i>'
        "<m:math><m:msup><m:mn>10</m:mn><m:mn>6</m:mn></m:msup></m:math>",
        ["10⁶"],
    ),
    "an empty element": ('<script src="a/b" title="c > d"/><p>Ann</p>', ["Ann"]),
}


@pytest.mark.parametrize("case", XHTML)
def test_xhtml_is_read_as_xml(tmp_path, case):
    assert texts_of(tmp_path / "a.xhtml", XHTML[case][0]) == XHTML[case][1]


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


def test_a_shared_style_sheet_counts_once_and_may_import_another(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_MARKUP_BYTES", 100_000)
    chapter = '<link rel="stylesheet" href="css/a.css"/><p>10<i class="up">6</i></p>'
    sheets = {
        "css/a.css": "@import url(b.css);" + ".unused { color: red }" * 1000,
        "css/b.css": '@import "a.css"; .up { vertical-align: super }',
    }
    content = zip_of(book_parts([chapter] * 20) | sheets)
    assert texts_of(tmp_path / "a.epub", content) == ["10⁶"] * 20


def test_an_unzipped_book_is_one_file_that_changes_with_its_parts(tmp_path):
    chapter = '<link rel="stylesheet" href="a.css"/><p>1931<i>2</i></p>'
    folder = tmp_path / "shelf" / "a.epub"
    for name, text in (book_parts([chapter]) | {"a.css": "i { vertical-align: super }"}).items():
        write_text(folder / name, text)
    assert read_text(folder) == "1931²"
    for root in (folder, folder.parent):
        files = walk([(str(root), "books")], avoided=tmp_path)
        assert list(files) == [str(folder)]
    assert is_unchanged(str(folder), stamp := files[str(folder)].stamp)
    (folder / "0.xhtml").write_text("<p>1932</p>")
    assert not is_unchanged(str(folder), stamp)
