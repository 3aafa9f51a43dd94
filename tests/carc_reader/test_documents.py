import csv
import json
import os

import numpy as np
import pytest

import carc_reader
from carc_reader import Documents, InputError
from carc_reader.documents import walking
from carc_reader.documents.index import Index
from carc_reader.spans import best_spans, distinct_spans, fenced
from reader_cli.carc import main
from tests.documents import pdf_of
from tests.support import finish, invoke, kill_when, start

WHO, WHERE = "Who met Bob at the station?", "Where does Eve live?"


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "notes" / "old").mkdir(parents=True)
    (folder / "day.txt").write_text(
        "Monday\n\nIt rained.\nAt noon Ann met Bob at the station. He left."
    )
    (folder.parent / "eve.pdf").write_bytes(pdf_of([["It snowed."], ["Eve lives in Leeds."]]))
    return folder.parent.relative_to(tmp_path)


@pytest.fixture(scope="module")
def reader():
    return carc_reader.load()


def test_an_answer_comes_with_its_file_place_and_sentence(notes, reader):
    before = sorted(notes.rglob("*"))
    who, where = Documents(notes, reader).answer_all([WHO, WHERE])
    assert (who.answer, who.source, who.line) == ("Ann", str(notes / "old" / "day.txt"), 4)
    assert who.sentence == "At noon Ann met Bob at the station."
    assert who.sentence[who.start : who.end] == "Ann"
    assert (where.answer, where.place) == ("Leeds", "page 2")
    assert sorted(notes.rglob("*")) == before


def test_the_index_follows_added_changed_and_deleted_files(notes, reader):
    documents, day = Documents([notes], reader), notes / "old" / "day.txt"
    times = day.stat().st_atime_ns, day.stat().st_mtime_ns
    day.write_text(day.read_text().replace("Ann", "Tom"))
    os.utime(day, ns=times)
    (notes / "eve.pdf").unlink()
    assert [each.answer for each in documents.answer_all([WHO, WHERE])] == ["Tom", ""]
    (notes / "eve.md").write_text("Eve li\u00adves in **York**.")
    assert documents.answer("Lives?", min_score=0).source == str(notes / "eve.md")
    assert documents.answer(WHERE).answer == "York"
    Index([notes]).path.unlink()
    assert documents.answer(WHERE).answer == "York"


def test_the_words_of_a_question_count_most_in_one_sentence(tmp_path):
    (tmp_path / "a.txt").write_text("Ann saw geese. Bob fed ducks. Eve likes ponds.")
    (tmp_path / "b.txt").write_text("Geese were fed by Ann near ponds. Bob left. Eve likes him.")
    (index := Index([tmp_path])).refresh()
    (hits,) = index.search(["Which ponds has Ann fed geese at?"], 2)
    assert {hit.passage.text[:3]: hit.coverage.tolist() for hit in hits} == {
        "Ann": pytest.approx([0.75, 0.625, 0.625]),
        "Gee": pytest.approx([1, 0.5, 0.5]),
    }


def test_what_cant_be_read_is_named_once_and_the_hidden_and_loops_never(notes, reader, caplog):
    (notes / "photo.jpg").write_bytes(b"\xff\xd8")
    (notes / "cut.pdf").write_bytes(b"%PDF-1.4")
    (notes / ".git").mkdir()
    (notes / ".git" / "a.txt").write_text("Tom met Bob at the station.")
    (notes.parent / "outside.txt").write_text("Tom met Bob at the station.")
    for name, target in (("up", ".."), ("again", "old"), ("broken", "nowhere")):
        (notes / name).symlink_to(target)
    os.mkfifo(notes / "pipe")
    for _ in range(2):
        found = Documents([notes, notes / "old"], reader).top_answers(WHO, min_score=0)
        assert {each.source for each in found} == {str(notes / "old" / "day.txt")}
    named = sorted(record.args[0].source for record in caplog.records)
    assert named == [str(notes / name) for name in ("broken", "cut.pdf", "photo.jpg", "pipe")]


@pytest.mark.parametrize(
    "question", ['"Bob', "text: Bob* NEAR(a b) OR", "^Bob NOT -x", "Bob\0'; --"]
)
def test_a_question_is_never_query_syntax(notes, reader, question):
    assert Documents(notes, reader).answer(question, min_score=0).source.endswith("day.txt")


def test_bad_input_is_refused(notes, reader, monkeypatch):
    (notes / "empty").mkdir()
    for paths, cause in (([], "no documents"), ("absent", "no such"), (notes / "empty", "no text")):
        with pytest.raises(InputError, match=cause):
            Documents(paths, reader)
    for question, cause in (
        (" ", "is empty"),
        (None, "must be text"),
        ("x " * 1001, "1,000 tokens"),
    ):
        with pytest.raises(InputError, match=cause):
            Documents(notes, reader).answer(question)
    assert Documents(notes, reader).answer("???").answer == ""
    monkeypatch.setattr(walking, "MOST_FILES", 1)
    with pytest.raises(InputError, match="over the limit of 1 files"):
        Documents(notes, reader)


def test_no_span_crosses_a_paragraph(notes, reader):
    log_probs = np.log(np.random.default_rng(0).dirichlet(np.ones(9), size=(40, 2)))
    parts = np.repeat([0, 1, 2], 3)
    allowed = np.triu(parts[:, None] == parts)
    scores = np.exp(log_probs[:, 0, :, None] + log_probs[:, 1, None, :]) * allowed
    held = fenced(log_probs, np.tile(parts, (40, 1)))
    assert best_spans(held, 0)[2] == pytest.approx(scores.max(axis=(1, 2)))
    assert all(allowed[first, last] for first, last, _ in distinct_spans(held[0], 0))

    (notes / "tower.txt").write_text(text := "The tower was built by Gustave\n\nEiffel in 1889.")
    assert "\n" in reader.answer("Who built the tower?", text).answer
    found = Documents(notes, reader).top_answers("Who built the tower?", 9, min_score=0)
    assert not any("\n" in each.answer for each in found)


def test_the_index_survives_a_kill_two_processes_and_damage(notes):
    for number in range(1_500):
        (notes / f"{number}.txt").write_text(f"Note {number} is short. " * 20)
    index, command = Index([notes]), ("-m", "reader_cli.carc", "index", notes)
    kill_when(start(*command, cwd=notes.parent), index.path.with_suffix(".sqlite-journal").exists)
    both = [start(*command, cwd=notes.parent) for _ in range(2)]
    assert [json.loads(finish(each)[0])["passages"] for each in both] == [1_502] * 2
    index.path.write_bytes(b"damaged" * 1_000)
    assert [hit.passage.text[:9] for hit in index.search(["1234"], 5)[0]] == ["Note 1234"]


def test_ask_shows_its_evidence_or_that_there_is_none(notes):
    result = invoke(
        main, "ask", "--documents", notes / "old", notes / "eve.pdf", "--question", WHERE
    )
    answer, source, sentence = result.stdout.splitlines()
    assert (answer, sentence) == ("Leeds", "  Eve lives in [Leeds].")
    assert source.startswith(f"  {notes / 'eve.pdf'}, page 2")
    result = invoke(main, "ask", "--documents", notes, "--question=What is the capital of Peru?")
    assert result.stdout == "\n" and "documents don't seem to answer" in result.stderr


def test_with_no_likely_answer_the_closest_sentences_and_the_skipped_files_are_told(notes):
    (notes / "more.txt").write_text("The station is old.\n\nBob has a dog.\n\nBob is tall.")
    (notes / "photo.jpg").write_bytes(b"\xff\xd8")
    asked = "ask", "--documents", notes, "--question=How much did Bob pay for a station ticket?"
    (empty,) = json.loads(invoke(main, *asked, "--json").stdout)
    assert not empty["answer"] + empty["source"] and len(empty["closest"]) == 3
    result = invoke(main, *asked)
    assert result.stdout == "\n" and "1 file was skipped" in result.stderr
    for each in empty["closest"]:
        assert f"{each['source']}, line {each['line']}\n    {each['sentence']}" in result.stderr
    assert list(Documents(notes).skipped) == [str(notes / "photo.jpg")]


def test_a_pipe_gets_a_line_for_each_question(notes):
    questions = f"{WHO}\r\n\n{'x ' * 1001}\n{WHERE}"
    result = invoke(main, "ask", f"--documents={notes}", "--json", input=questions)
    who, refused, where = map(json.loads, result.stdout.splitlines())
    assert (who[0]["answer"], refused, where[0]["page"]) == ("Ann", [], 2) and result.exit_code
    assert invoke(main, "ask", "--context-file", notes / "eve.pdf", input=WHERE).stdout == "Leeds\n"
    piped = (notes / "eve.pdf").read_bytes()
    assert (
        invoke(main, "ask", "--context-file=-", "--question", WHERE, input=piped).stdout
        == "Leeds\n"
    )


def test_a_sheet_of_questions_needs_no_passages(notes):
    (sheet := notes.parent / "sheet.csv").write_text(f"Question,Answer\n{WHO},Ann\n{WHERE},York\n")
    invoke(main, "predict", sheet, "--documents", notes, "--out=answers.csv")
    rows = list(csv.DictReader(sheet.with_name("answers.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["predicted_answer"], row["predicted_place"]) for row in rows] == [
        ("Ann", "line 4"),
        ("Leeds", "page 2"),
    ]
    scores = invoke(main, "evaluate", sheet, "--documents", notes).stdout
    assert (
        json.loads(scores)["f1"] == 50
        and invoke(main, "score", sheet, "answers.csv").stdout == scores
    )
