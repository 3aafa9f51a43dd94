import csv
import io
import re

import pytest
import xlsxwriter
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from carc_reader.data_files.questions import read_examples, read_questions
from carc_reader.examples import Example
from reader_core.errors import InputError
from tests.reader_formats.office_files import xlsb_of

HEADER = "id,context,question,answer,answer_start\n"
ROW = '1,"Ann met Bob, twice.",Who?,Bob,8\n'
EXPECTED = [Example("1", "Who?", "Ann met Bob, twice.", ("Bob",), (8,))]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "data.csv"

    def read(text):
        path.write_text(text, encoding="utf-8", newline="")
        return read_examples(path)

    return read


def saved(rows, separator=","):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


SAVED_AS = {
    "clean": HEADER + ROW,
    "no last line end": HEADER + ROW.strip(),
    "windows": "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
    "old mac": (HEADER + ROW).replace("\n", "\r"),
    "semicolons": "sep=;\n" + HEADER.replace(",", ";") + "1;Ann met Bob, twice.;Who?;Bob;8\n",
    "tabs": HEADER.replace(",", "\t") + "1\tAnn met Bob, twice.\tWho?\tBob\t8\n",
    "title and empty rows": "[Draft] Questions,,,,\n\n" + HEADER + ",,,,\n" + ROW + "\n,,,,\n",
    "other headings": "ID,Passage,QUESTION ,Answer:,Answer Start\n" + ROW,
    "spaces typed": HEADER.replace(",", ", ") + '1, "Ann met Bob, twice.", Who?, Bob, 8\n',
    "repeated header": HEADER + ROW + HEADER,
    "joined files": HEADER
    + "\ufeffAnswer,ID,Context,Question,Answer start\nBob,"
    + ROW.replace(",Bob", ""),
    "text as the answer": HEADER.replace("answer,", "text,") + ROW,
    "hugging face": "id,context,question,answers\n"
    + ROW.replace(
        "Bob,8",
        """"{'text': array(['Bob'], dtype=object), 'answer_start': array([8], dtype=int32)}\"""",
    ),
    "label studio": "id,text,question,answer\n"
    + ROW.replace("Bob,8", '"[{""start"": 8, ""end"": 11, ""text"": ""Bob""}]"'),
    "pandas": "," + HEADER + "0," + ROW.replace(",8", ",8.0"),
    "nested answers": "id,context,question,answers\n"
    + ROW.replace("Bob,8", "\"{'text': ['Bob'], 'answer_start': [8]}\""),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_examples(read, form):
    assert read(SAVED_AS[form]) == EXPECTED


@pytest.mark.parametrize(
    ("headings", "cells", "starts"),
    [
        (["answer", "Answer 2", "answer_3"], ["Bob", "met Bob", ""], (None, None)),
        (["answer 1", "answer 2"], ["Bob", "met Bob"], (None, None)),
        (["answers.text", "answers.answer_start"], ["['Bob', 'met Bob']", "[8, 4]"], (8, 4)),
        (["answers.text", "answers.answer_start"], ["['Bob'\n 'met Bob']", "[8 4]"], (8, 4)),
    ],
)
def test_several_answers(read, headings, cells, starts):
    [example] = read(saved([["context", "question", *headings], ["Ann met Bob.", "Who?", *cells]]))
    assert (example.answers, example.starts) == (("Bob", "met Bob"), starts)


def test_quotes_are_text_in_tsv_that_never_quotes(read):
    [example] = read('context\tquestion\tanswer\n"Emma" is a novel.\tWhich?\t"Emma"\n')
    assert (example.context, example.answers) == ('"Emma" is a novel.', ('"Emma"',))


def test_stray_quotes_in_tsv_merge_no_rows(read):
    examples = read('context\tquestion\n"Emma is one.\tWhich?\nIt is 6 in.\tHow long, in "\n')
    assert [each.context for each in examples] == ['"Emma is one.', "It is 6 in."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("context,question,answer\nAnn, met Bob.,Who?,\n", "more or fewer cells .* row 2"),
        ("context,question,answer,\nAnn, met Bob.,Who?,Bob\n", "more or fewer cells .* row 2"),
        ("context,question,answer\nA.,Who?,A\nAnn met Bob.,Who?\n", "more or fewer cells .* row 3"),
        ('context,question\n"Emma is one.,Which?\nIt is 6",How long?\n', "merged.* lines 2 to 3"),
    ],
)
def test_rows_never_shift_or_merge_in_silence(read, caplog, text, message):
    read(text)
    assert re.search(message, caplog.text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_excels_text_formats(tmp_path, encoding):
    text = "context\tquestion\r\nZoë paid 5 € – “twice”.\tWho?\r\n"
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_examples(tmp_path / "a.txt")[0].context == "Zoë paid 5 € – “twice”."


def test_a_workbook_is_read_from_its_first_sheet_of_questions(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        for sheet in map(book.add_worksheet, ("Questions", "Old")):
            sheet.write("B1", "My quiz")
            sheet.write_row("B3", HEADER.strip().split(","))
            sheet.write_row("B4", [1, "Ann met Bob, twice.", "Who?", "Bob", 8])
            sheet.write_row("B6", [2, "In\r\n1914.", "When?", 1914])
    first, second = read_examples(tmp_path / "a.xlsx")
    assert [first, second] == [*EXPECTED, Example("2", "When?", "In\r\n1914.", "1914", [None])]
    assert (
        second.place == "row 6"
        and "not read, since 'Questions' is: 1 (first at 'Old')" in caplog.text
    )


def test_what_a_sheet_hides_is_read_but_is_not_in_the_table_that_gets_copied(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet("Quiz")
        sheet.write_row("B1", ["context", "salary", "answer", "question"])
        sheet.write_row("B2", ["Ann met Bob.", 52000, "Ann", "Who?"])
        sheet.write_row("B3", ["Eve left.", "=C2*2", "Eve", "Who left?"])
        sheet.set_column("C:D", None, None, {"hidden": True})
        sheet.set_row(2, None, None, {"hidden": True})
    examples, source = read_questions(tmp_path / "a.xlsx")
    assert [example.answers for example in examples] == [("Ann",), ("Eve",)]
    assert source.table.header == ["context", "question"]
    assert source.table.rows == [("row 2", ["Ann met Bob.", "Who?"])]
    assert re.search("hidden rows.* row 3", caplog.text)
    assert re.search("formulas.* sheet 'Quiz', row 3", caplog.text)


def test_an_xlsb_may_hide_any_column_so_only_those_of_its_questions_get_copied(tmp_path, caplog):
    header = ["ID", "salary", "context", "title", "question", "answer", "answer 2"]
    cells = ["7", "52000", "Ann met Bob.", "Secret", "Who?", "Ann", "Bob"]
    (tmp_path / "a.xlsb").write_bytes(xlsb_of([header, cells]))
    [example], source = read_questions(tmp_path / "a.xlsb")
    assert example.answers == ("Ann", "Bob") and "save it as .xlsx" in caplog.text
    assert source.table.header == ["ID", "context", "question", "answer", "answer 2"]
    assert source.table.rows == [("row 2", ["7", "Ann met Bob.", "Who?", "Ann", "Bob"])]


def test_a_very_long_passage_is_read_whole(read):
    passage = "word " * 100_000
    assert read(saved([["context", "question"], [passage, "Who?"]]))[0].context == passage


def test_a_row_without_a_question_is_left_out_with_a_warning(read, caplog):
    assert read(HEADER + ROW + "Total,,,,8\n") == EXPECTED
    assert "empty questions left out: 1 (first at row 3)" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("story,question\nA.,Who?\n", 'no "context" column among'),
        ("Just some prose.\n", 'no "context" or "question" column'),
        ("context,question,Question\nA.,Who?,Who?\n", 'two columns are called "question"'),
        (HEADER, "the file has no questions"),
        ("Title\n" + HEADER + ROW + ROW, "the id '1' is used twice, at row 3 and at row 4"),
        (HEADER + ROW + "2,,Who?,Ann,0\n", "row 3: the context is empty"),
        (HEADER + ROW.replace('"', ""), "row 2: 6 cells under 5 headings"),
        (HEADER + ROW[:10], "row 2: a quoted cell is never closed"),
        (HEADER + ROW[:-9], "row 2: only 3 of 5 cells: the file is cut short"),
        (HEADER + '1,"Emma" is a novel.,Which?,Emma,1\n', "row 2: text follows a closing quote"),
        (HEADER + ROW + "context,question\nA.,Who?\n", "row 3: a second header, with other"),
    ],
)
def test_a_bad_sheet_gets_its_row_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"data\.csv: {message}"):
        read(text)


CELLS = st.text(' ,;|\t"\r\n\u2028aé北=').filter(str.strip)


@seed(1)
@settings(deadline=None, database=None)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_cells_come_back_exactly_as_saved(read, rows, separator):
    examples = read(saved([("context", "question", "answer"), *rows], separator))
    assert [(each.context, each.question, *each.answers) for each in examples] == rows


def test_a_workbooks_answers_match_their_passage_as_they_are_shown(tmp_path):
    passage = "." * 1000 + " On 4 July 1990 at 10:30, 50% of $1,200.50 was paid."
    cells = {"d mmmm yyyy": 33058, "h:mm": 0.4375, "0%": 0.5, "$#,##0.00": 1200.5}
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        hidden, sheet = book.add_worksheet(), book.add_worksheet()
        sheet.activate()
        hidden.hide()
        for each in (hidden, sheet):
            each.write_row("A1", ["context", "question", "answer", "start"])
        for row, (code, start) in enumerate(zip(cells, (1004, 1019, 1026, 1033), strict=True), 1):
            sheet.write_row(row, 0, [passage, "What?"])
            sheet.write(row, 2, cells[code], book.add_format({"num_format": code}))
            sheet.write(row, 3, start, book.add_format({"num_format": "#,##0"}))
    examples = read_examples(tmp_path / "a.xlsx")
    assert [x.answers[0] for x in examples] == ["4 July 1990", "10:30", "50%", "$1,200.50"]
    assert all(passage[x.starts[0] :].startswith(x.answers[0]) for x in examples)
