"""What a Word file shows and does not store as text: marks, positions and margins."""

from tests.documents import run_of, texts_of, word_of


def test_notes_are_numbered_as_word_numbers_them(tmp_path):
    marks = '<r><footnoteReference id="7"/></r>', '<r><endnoteReference id="7"/></r>'
    body = f"<p>{run_of('In 1931')}{marks[0]}{run_of(' it shut')}{marks[1]}</p>"
    note = f'<footnote id="7"><p><r><footnoteRef/></r>{run_of("20 came")}</p></footnote>'
    texts = texts_of(tmp_path / "a.docx", word_of(body, footnotes=note))
    assert texts == ["In 1931¹ it shut^i", "¹ 20 came"]


def test_a_run_is_raised_by_its_position_unless_its_whole_paragraph_is(tmp_path):
    up, down = '<position val="6"/>', '<position val="-3pt"/>'
    body = f"<p>{run_of(10)}{run_of(1000, up)}{run_of(' or 101')}{run_of(2, down)}</p>"
    body += f"<p>{run_of('In ', up)}{run_of(1931, up)}</p>"
    assert texts_of(tmp_path / "a.docx", word_of(body)) == ["10¹⁰⁰⁰ or 101₂", "In 1931"]


def test_numbers_in_headers_and_footers_stay(tmp_path):
    footer = f'<p><fldSimple instr="PAGE">{run_of(3)}</fldSimple></p>'
    content = word_of(f"<p>{run_of('Ann')}</p>", header=f"<p>{run_of(1931)}</p>", footer=footer)
    assert texts_of(tmp_path / "a.docx", content) == ["Ann", "1931", "3"]
