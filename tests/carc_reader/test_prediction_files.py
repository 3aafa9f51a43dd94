import csv
import json
from types import SimpleNamespace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from carc_reader import Answer, Evidence, Example, score
from carc_reader.data_files.questions import read_questions
from carc_reader.predictions import read_predictions, write_predictions
from reader_core.errors import InputError


def predict(source, out, *texts):
    examples, read = read_questions(source)
    answers = [SimpleNamespace(answer=text, score=0.25) for text in texts]
    write_predictions(out, examples, answers, read.table)
    return examples


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_json_is_the_object_that_the_official_scorer_reads(tmp_path):
    source = saved(tmp_path / "in.csv", "id,context,question\n7,Zoë met Bob.,Who?\n")
    predict(source, tmp_path / "new" / "out.json", "Zoë")
    assert json.loads((tmp_path / "new" / "out.json").read_bytes()) == {"7": "Zoë"}


def test_csv_keeps_a_spreadsheets_columns_and_rows(tmp_path):
    source = saved(
        tmp_path / "in.csv", "Quiz\nPassage;Question;Score\nAnn met Bob.;Who?;3\n;;\nTotal;;3\n"
    )
    [example] = predict(source, tmp_path / "out.csv", "Bob")
    assert rows(tmp_path / "out.csv") == [
        ["Passage", "Question", "Score", "id", "predicted_answer", "predicted_score"],
        ["Ann met Bob.", "Who?", "3", example.id, "Bob", "0.25"],
        ["Total", "", "3", "", "", ""],
    ]
    assert read_predictions(tmp_path / "out.csv") == {example.id: "Bob"}


def test_csv_from_json_has_every_gold_answer(tmp_path):
    question = {"id": 7, "context": "Ann met Bob.", "question": "Who?", "answers": ["Ann", "Bob"]}
    predict(saved(tmp_path / "in.json", json.dumps(question)), tmp_path / "out.csv", "met Bob")
    assert rows(tmp_path / "out.csv") == [
        ["id", "context", "question", "answer", "answer_2", "predicted_answer", "score", "f1"],
        ["7", "Ann met Bob.", "Who?", "Ann", "Bob", "met Bob", "0.25", "66.67"],
    ]


def test_formulas_stay_text_and_a_second_run_replaces_the_first(tmp_path):
    source = saved(tmp_path / "in.csv", "id,context,question,=note\n@1,=1+1 is two.,+What?,-5\n")
    examples = predict(source, tmp_path / "first.csv", "two")
    assert predict(tmp_path / "first.csv", tmp_path / "second.csv", "=1+1") == examples
    assert rows(tmp_path / "second.csv") == [
        ["id", "context", "question", "'=note", "predicted_answer", "score"],
        ["'@1", "'=1+1 is two.", "'+What?", "-5", "'=1+1", "0.25"],
    ]


@seed(1)
@settings(deadline=None, database=None, max_examples=150)
@given(
    answer=st.text("'=+-@1.a北 ,\"\t\r\n", max_size=5), name=st.sampled_from(["p.json", "p.CSV"])
)
def test_any_answer_is_read_back_unchanged(tmp_path_factory, answer, name):
    folder = tmp_path_factory.getbasetemp()
    source = saved(folder / "questions.csv", "context,question\nAnn met Bob.,Who?\n")
    [example] = predict(source, folder / name, answer)
    assert read_predictions(folder / name) == {example.id: answer}


@pytest.mark.parametrize(
    "text",
    [
        '{"1": "Bob", "2": 1914}',
        '[{"id": 1, "prediction_text": "Bob"}, {"id": "2", "prediction_text": "1914"}]',
        '{"id": 1, "answer": "Bob"}\n{"id": 2, "answer": "1914"}\n',
        '{"1": [{"text": "Bob", "probability": 0.9}, {"text": "Ann"}], "2": [{"text": "1914"}]}',
        '{"1": ["Bob", "Ann"], "2": [["1914", 0.9], ["1918", 0.1]]}',
        '{"1": {"answer": "Bob", "score": 0.9, "start": 8}, "2": {"best_span_str": "1914"}}',
        '[{"id": 1, "answer": ["Bob", "Ann"]}, {"id": 2, "answers": [{"answer": "1914"}]}]',
        '{"predictions": [{"id": 1, "predictions": ["Bob"]}, {"id": 2, "prediction": "1914"}]}',
        "id\tprediction\n1\t['Bob', 'Ann']\n2\t[{'text': '1914'}]\n",
        "ID\tAnswer\n1\tBob\n\n2\t1914\n",
        "id;question;answer;Prediction\n1;Who?;Ann;Bob\n2;When?;1918;1914\n",
    ],
)
def test_other_programs_predictions_are_read(tmp_path, text):
    assert read_predictions(saved(tmp_path / "answers", text)) == {"1": "Bob", "2": "1914"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": "1.1", "data": []}', "this looks like a file of questions"),
        ('{"id": 1, "question": "Who?", "answer": "Bob"}', "this looks like a file of questions"),
        ("id,question,answer\n1,Who?,Bob\n", "this looks like a file of questions"),
        ('{"1": [{"score": 0.5}]}', "key '1': the answer must be text"),
        ('{"1": {"question": "Who?", "answer": "Bob"}}', "key '1': the answer must be text"),
        ('{"1": -3.25, "2": 1.5}', "no prediction is text"),
        ('{"1": [8, 11], "2": null}', "no prediction is text"),
        ('[{"id": 1, "prediction": 0}]', "no prediction is text"),
        ('[{"id": 1}]', r'\[0\]: expected an object with "id"'),
        ('{"1": "Bo', "line 1, column 7: the JSON is cut short"),
        ("{}", "the file has no predictions"),
        ("id,score\n1,0.5\n", 'no "prediction" column'),
        ("id,answer\n,Bob\n", "row 2: the prediction has no id"),
        ("id,answer\n1,Ann\n1,Bob\n", "the id '1' is used twice, at row 2 and at row 3"),
    ],
)
def test_bad_predictions_get_their_place_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"answers: {message}"):
        read_predictions(saved(tmp_path / "answers", text))


def test_an_empty_list_is_no_answer(tmp_path):
    assert read_predictions(saved(tmp_path / "answers", '{"1": []}')) == {"1": ""}


def test_a_programs_lists_of_answers_are_scored_by_their_first():
    examples = [Example(name, "Who?", "Ann met Bob.", "Ann") for name in "123"]
    lists = [[Answer("Ann", 0, 3, 0.9), Answer("Bob", 8, 11, 0.1)], [{"text": "Ann"}], ["Ann"]]
    assert score(examples, lists)["f1"] == 100


def test_a_row_has_an_f1_only_with_a_gold_answer_and_the_users_own_column_stays(tmp_path):
    text = "id,context,question,answer,F1,is_impossible\n"
    text += "1,A.,Who?,Ann,x,\n2,A.,Who?,,y,\n3,A.,Who?,,z,1\n"
    predict(saved(tmp_path / "in.csv", text), tmp_path / "first.csv", "Bob", "Bob", "Bob")
    predict(tmp_path / "first.csv", tmp_path / "second.csv", "Ann", "", "")
    assert [[row[4], *row[8:]] for row in rows(tmp_path / "second.csv")] == [
        ["F1", "predicted_f1"],
        ["x", "100"],
        ["y", ""],
        ["z", "100"],
    ]


def test_no_earlier_result_stays_beside_a_new_answer(tmp_path):
    text = "id,context,question,answer\n1,Ann met Bob.,Who?,Ann\n2,Ann met Bob.,Whom?,Bob\n"
    examples, read = read_questions(saved(tmp_path / "in.csv", text))
    found = Evidence("Eve", 0, 3, 0.5, "old.txt", "Eve left.", line=1)
    write_predictions(first := tmp_path / "first.csv", examples, [found] * 2, read.table)
    assert rows(first)[1][4:] == ["Eve", "0.5", "0", "old.txt", "line 1", "Eve left."]
    saved(first, first.read_text("utf-8").replace("Whom?", "").replace("?,Ann", "?,"))
    predict(first, tmp_path / "second.csv", "Ann")
    assert [row[4:] for row in rows(tmp_path / "second.csv")] == [
        rows(first)[0][4:],
        ["Ann", "0.25", "", "", "", ""],
        [""] * 6,
    ]


def test_a_question_with_no_passage_is_written_with_none(tmp_path):
    source = saved(tmp_path / "in.json", '{"id": 1, "question": "Who?", "answers": []}')
    examples, _ = read_questions(source, need_passages=False)
    write_predictions(tmp_path / "out.csv", examples, [Evidence("", 0, 0, 0.1)], None)
    assert rows(tmp_path / "out.csv")[1][:7] == ["1", "", "Who?", "true", "", "0.1", "100"]
