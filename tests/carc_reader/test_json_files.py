import gzip
import json

import pytest

from carc_reader.data_files import sources
from carc_reader.data_files.questions import read_examples
from carc_reader.examples import Example
from reader_core.errors import InputError

CONTEXT = "Zoë met Bob."
EXPECTED = [
    Example("1", "Who met Bob?", CONTEXT, ("Zoë",), (0,)),
    Example("2", "Whom did Zoë meet?", CONTEXT, ("Bob",), (8,)),
]
QAS = [
    {"id": 1, "question": "Who met Bob?", "answers": [{"text": "Zoë", "answer_start": 0}]},
    {"id": "2", "question": "Whom did Zoë meet?", "answers": [{"text": "Bob", "answer_start": 8}]},
]
FLAT = [
    {
        "id": each.id,
        "context": CONTEXT,
        "question": each.question,
        "answers": {"text": each.answers, "answer_start": each.starts},
    }
    for each in EXPECTED
]
MRQA = {
    "context": CONTEXT,
    "qas": [
        {
            "id": "the article",
            "qid": each.id,
            "question": each.question,
            "answers": each.answers,
            "detected_answers": [{"text": answer, "char_spans": [[start, start + 2]]}],
        }
        for each in EXPECTED
        for answer, start in zip(each.answers, each.starts, strict=True)
    ],
}


def squad(*qas):
    return json.dumps({"data": [{"paragraphs": [{"context": CONTEXT, "qas": qas}]}]})


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def span(example):
    (text,), (start,) = example.answers, example.starts
    return {"start": start, "end": start + len(text), "text": text, "labels": ["Answer"]}


LAYOUTS = {
    "squad-1.1": squad(*QAS),
    "squad-2.0": squad(*({**each, "is_impossible": False} for each in QAS)),
    "flat-list": json.dumps(FLAT, indent=2),
    "flat-under-data": json.dumps({"data": FLAT}),
    "flat-lines": lines(*FLAT),
    "flat-lines-from-windows": "\ufeff" + lines(*FLAT).replace("\n", "\r\n\r\n"),
    "mrqa": lines({"header": {"dataset": "test"}}, MRQA),
    "mrqa-without-header": lines(MRQA),
    "joined": "\ufeff" + lines(FLAT[0]) + "\ufeff" + lines(FLAT[1]),
    "a-spreadsheet's-names": lines(
        *(
            {"question_id": x.id, "Passage": CONTEXT, "Question": x.question}
            | {"answer_text": x.answers[0], "Answer start": x.starts[0]}
            for x in EXPECTED
        )
    ),
    "label-studio": json.dumps(
        [
            {
                "id": int(x.id),
                "data": {"text": CONTEXT, "question": x.question},
                "annotations": [
                    {"was_cancelled": True, "result": [{"value": span(EXPECTED[0])}]},
                    {"result": [{"value": span(x)}, {"value": {"choices": ["easy"]}}]},
                ],
            }
            for x in EXPECTED
        ]
    ),
    "label-studio-flat": json.dumps(
        [
            {"text": CONTEXT, "question": x.question, "id": int(x.id), name: [span(x)]}
            for x, name in zip(EXPECTED, ("answer", "label"), strict=True)
        ]
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.json"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(str(tmp_path / name))

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_examples(read, layout):
    assert read(LAYOUTS[layout]) == EXPECTED
    assert read(LAYOUTS[layout], "data.txt") == EXPECTED
    assert read(gzip.compress(LAYOUTS[layout].encode()), "data.json.gz") == EXPECTED


def test_questions_without_answers_are_kept(read):
    impossible = {**QAS[0], "is_impossible": True}
    examples = read(squad(impossible, {"question": "Who?"}))
    assert [(each.answers, each.unanswerable) for each in examples] == [((), True), ((), False)]


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "windows-1252"), ("utf-16", "utf-16")])
def test_another_encoding_is_read_and_named(read, caplog, encoding, name):
    assert read(lines(*FLAT).encode(encoding)) == EXPECTED
    assert f"is read as {name}" in caplog.text


def test_two_labellers_of_one_question_give_it_two_answers(read):
    row = {"id": 1, "text": CONTEXT, "question": "Who?"}
    rows = (row | {"annotation_id": x.id, "answer": [span(x)]} for x in EXPECTED)
    assert read(lines(*rows)) == [Example("1", "Who?", CONTEXT, ("Zoë", "Bob"), (0, 8))]


def test_training_data_with_no_answer_field_lists_its_fields(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"context": "A.", "question": "Q?", "reply": "A"}')
    with pytest.raises(
        InputError, match="no \"answer\" field, only 'context', 'question', 'reply'"
    ):
        read_examples(path, need_answers=True)


@pytest.mark.parametrize(
    ("span", "answer", "start"), [([8, 10], "Bob", 8), ([float("inf"), None], "bob", None)]
)
def test_a_readable_mrqa_span_gives_the_passages_own_case(read, span, answer, start):
    detected = [{"text": "bob", "char_spans": [span]}]
    [example] = read(squad({"question": "Who?", "detected_answers": detected}))
    assert (example.answers, example.starts) == ((answer,), (start,))


def test_numbers_are_read_as_text(read):
    row = {"id": 7.0, "context": "In 1914.", "question": "When?", "answer": 1914}
    assert read(lines(row)) == [Example("7", "When?", "In 1914.", ("1914",), (None,))]


def test_made_up_ids_are_distinct_and_survive_reordering(read):
    who, whom = ({"context": CONTEXT, "question": question} for question in ("Who?", "Whom?"))
    ids = [example.id for example in read(lines(who, whom, who))]
    assert len(set(ids)) == 3
    assert [example.id for example in read(lines(whom, who))] == [ids[1], ids[0]]


def test_an_empty_question_is_left_out_with_a_warning(read, caplog):
    assert read(squad(*QAS, {"id": 3, "question": " "})) == EXPECTED
    assert "empty questions left out: 1 (first at data[0].paragraphs[0].qas[2])" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(*FLAT, FLAT[0]), "the id '1' is used twice, at line 1 and at line 3"),
        (lines(FLAT[0], {"question": "Who?"}), 'line 2: the question has no "context"'),
        (lines(FLAT[0], {**FLAT[1], "context": " "}), "line 2: the context is empty"),
        (squad({"question": ""}), "qas[0]: the question is empty"),
        (squad({"question": ["Who?"]}), "qas[0]: the question must be text"),
        (squad({"question": "Who?", "detected_answers": [{}]}), '"detected_answers" need'),
        (squad(), "the file has no questions"),
        ('{"rows": []}', "among the keys 'rows'"),
        ("[1]", "[0]: expected an object, not 1"),
        ('{"data": [],\n}', "JSON allows no comma before a closing bracket"),
        ("<html>", "line 1, column 1: not valid JSON at '<html>'"),
        (" \n", "the file is empty"),
        (b"PK\x03\x04", "a workbook that is damaged"),
        (b"PAR1", "a Parquet file"),
        (lines(*FLAT).encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        ('{"context": "ë'.encode()[:-1], "cut short"),
        (gzip.compress(squad(*QAS).encode(), mtime=0)[:-20], "the archive is cut short"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=r"\A.*data\.json: .*\Z") as raised:
        read(content)
    assert message in str(raised.value)


def test_a_file_cut_at_any_point_says_so(read):
    whole = LAYOUTS["squad-2.0"]
    for length in range(1, len(whole)):
        with pytest.raises(InputError, match=r"line 1, column \d+: the JSON is cut short"):
            read(whole[:length])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json: No such file"):
        read_examples(tmp_path / "absent.json")


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read(gzip.compress(b" " * 1001))
