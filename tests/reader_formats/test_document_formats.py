import contextlib
import io
import itertools

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carc_reader import InputError, read_text
from carc_reader.documents import passages
from reader_formats import archive
from reader_formats.extraction import FORMATS, extract
from reader_formats.paragraphs import Writer, place_at
from reader_formats.plain import write_plain
from tests.documents import pdf_of, texts_of, zip_of


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    paragraphs, _, unit = extract(path)
    return [("# " * x.is_heading + x.text, [n for _, n in x.places]) for x in paragraphs], unit


def test_wrapped_lines_join_and_titles_and_items_do_not(tmp_path):
    text = "A title\r\nAt noon on that day Ann went out and met\r\nBob by the river."
    text += "\r\n\r\n- one\r\n- two"
    expected = [
        ("A title", [1]),
        ("At noon on that day Ann went out and met Bob by the river.", [2, 3]),
        ("- one", [5]),
        ("- two", [6]),
    ]
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert read(tmp_path / "a.txt", text.encode(encoding)) == (expected, "line")
        assert read_text(tmp_path / "a.txt") == text
    assert len(read(tmp_path / "b.txt", ("Long " * 60 + "line.\n") * 3)[0]) == 3


def test_markdown_loses_its_marks_except_as_a_context(tmp_path):
    text = "# Ann\n\nShe met **Bob**\nat [noon](x.md) &amp; `left`."
    text += "\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n<p>Eve</p>"
    assert read(tmp_path / "a.md", text)[0] == [
        ("# Ann", [1]),
        ("She met Bob at noon & left.", [3, 4]),
        ("a | b", [6]),
        ("a: 1 | b: 2", [8]),
        ("Eve", [10]),
    ]
    assert read_text(tmp_path / "a.md") == text


def test_html_is_read_as_a_browser_shows_it(tmp_path):
    page = (
        '<html><head><meta charset="koi8-r"><style>p {}</style></head><BODY><nav>Home</nav>\n'
        "<H1\n>Аня</H1\n><P>She met B<b>o</b>b<!-- no -->\nat&nbsp;noon.<script>x</script><br>Then"
        "<br><br>left.<p hidden>no</p><table><tr><td>1<td>2</table>"
    )
    found = read(tmp_path / "a.HTM", page.encode("koi8-r"))[0]
    assert [text for text, _ in found] == ["# Аня", "She met Bob at noon. Then", "left.", "1 | 2"]
    assert found[1][1] == [4, 5]
    assert read_text(tmp_path / "a.HTM").startswith("Аня\n\nShe met")


def test_word_gives_headings_tables_and_tracked_insertions(tmp_path):
    document = docx.Document()
    document.add_heading("Ann")
    paragraph = document.add_paragraph("She met ")
    for change, tag, text in (("del", "delText", "Eve"), ("ins", "t", "Bob")):
        run, names = f"<w:r><w:{tag}>{text}</w:{tag}></w:r>", docx.oxml.ns.nsdecls("w")
        paragraph._p.append(docx.oxml.parse_xml(f"<w:{change} {names}>{run}</w:{change}>"))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, "12", strict=True):
        cell.text = text
    document.save(file := io.BytesIO())
    expected = [("# Ann", [1]), ("She met Bob", [2]), ("1 | 2", [3])]
    assert read(tmp_path / "a.docx", file.getvalue()) == (expected, "paragraph")


def test_a_pdfs_paragraphs_run_over_hyphens_pages_and_their_numbers(tmp_path):
    first = [
        ("Ann", 18),
        "At noon the well-known Ann left Man-",
        "chester by train, and met the well-",
        "known Bob at the station in the town of",
    ]
    second = [
        "Leeds, where they had a cup of tea and",
        "a bun.",
        "Eve stayed at home for the whole day.",
    ]
    found, unit = read(tmp_path / "a.pdf", pdf_of([first, second]))
    assert unit == "page" and found == [
        ("# Ann", [1]),
        (
            "At noon the well-known Ann left Manchester by train, and met the well-known Bob at "
            "the station in the town of Leeds, where they had a cup of tea and a bun.",
            [1, 2],
        ),
        ("Eve stayed at home for the whole day.", [2]),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("blank.pdf", pdf_of([[]], numbered=False), "has no text"),
        ("locked.pdf", pdf_of([["Ann"]], locked=True), "has a password"),
        ("cut.pdf", pdf_of([["Ann"]])[:60], "damaged"),
        ("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600), "has a password"),
        ("text.docx", b"Ann met Bob.", "no Word file"),
        ("script.html", b"<script>write('Ann')</script>", "has no text"),
        ("bare.epub", zip_of({"a": ""}), "no EPUB"),
        ("cut.pptx", zip_of({"_rels/.rels": "<a"}), "no slide deck"),
        ("text.xlsx", b"Ann met Bob.", "damaged"),
        ("a.rtf", rb"{\rtf1 Ann}", "not read; save it as .docx"),
        ("rich.txt", rb"{\rtf1 Ann}", "an RTF file"),
        ("web.doc", b"<html><p>Ann", "not read"),
        ("flat.fodt", b"<?xml version='1.0'?><office:document/>", "not read"),
        ("image.txt", b"\x89PNG\r\n\0\0", "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cant_be_read_names_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_text(tmp_path / name)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(sorted(FORMATS)), st.integers(0, 700), st.binary(max_size=20))
def test_damage_gives_text_or_a_cause(tmp_path_factory, suffix, at, noise):
    whole = pdf_of([["Ann"]]) if suffix == ".pdf" else b"<p>Ann *met* Bob.<table><td>1" * 30
    with contextlib.suppress(InputError):
        found = texts_of(tmp_path_factory.mktemp("a") / f"a{suffix}", whole[:at] + noise)
        assert found and all(text == " ".join(text.split()) != "" for text in found)


@pytest.mark.parametrize(
    ("stray", "shown"), [(b"\x92", "’"), (b"\x81", ""), (b"\xe2\x80", "â€"), (b"\0", "")]
)
def test_a_stray_byte_spoils_nothing_else(tmp_path, caplog, stray, shown):
    content = "Zürich\n\nRenée".encode() + stray + b"s"
    for name in ("a.txt", "a.md"):
        assert texts_of(tmp_path / name, content) == ["Zürich", f"Renée{shown}s"]
    assert stray == b"\0" or f"line 3: the byte 0x{stray[0]:02X}" in caplog.text


def test_a_table_in_plain_text_is_read_with_its_header(tmp_path):
    expected = ["Boat | Built", "Boat: Sea Pink | Built: 2004", "Boat: Dunlin | Built: 1995"]
    for text in (
        "Boat\tBuilt\nSea Pink\t2004\nDunlin\t1995",
        "Boat      Built\n--------  -----\nSea Pink  2004\nDunlin    1995",
    ):
        assert texts_of(tmp_path / "a.txt", text) == expected


def test_a_word_file_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_MARKUP_BYTES", 10**6)
    (tmp_path / "a.docx").write_bytes(zip_of({"word/document.xml": " " * 2 * 10**6}))
    with pytest.raises(InputError, match="over the limit of 1 MB of markup"):
        read_text(tmp_path / "a.docx")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["", " ", ". A", "\n", "\n\n"]), st.integers(1, 900))))
def test_passages_lose_no_text_and_know_each_words_line(runs):
    text = "".join(f"w{gap}" * count for gap, count in runs[:8])
    write_plain(writer := Writer(), text)
    cut = list(passages.passages_of(writer.paragraphs))
    assert all(0 < len(x.text) <= passages.LONGEST + passages.SHORT + 2 for x in cut)
    lines = itertools.accumulate((letter == "\n" for letter in text), initial=1)
    expected = [pair for pair in zip(text, lines, strict=False) if not pair[0].isspace()]
    found = [(x, place_at(own.places, at)) for own in cut for at, x in enumerate(own.text)]
    assert [pair for pair in found if not pair[0].isspace()] == expected


def test_a_sentence_runs_over_initials_and_stops_at_a_paragraph():
    text = "It rained. Dr. J. Lee met Bob in the U.S. in 1990.[2] He left\n\nThe end."
    for word_in_it, sentence in (("Bob", text[11:53]), ("left", "He left"), ("It", "It rained.")):
        start = text.index(word_in_it)
        assert text[slice(*passages.sentence_around(text, start, start + 2))] == sentence
