import csv
import json

import pytest

from carc_reader import Answer, InputError, read_examples, score
from carc_reader.data_files.questions import read_questions
from carc_reader.predictions import read_predictions, write_predictions

DATA = {"text": "Ann met Bob\nRay.", "question": "Who met Ann?"}
IMPORTED = DATA | {"answers": ["Ann"], "answer_2": "met", "answer_start": 0, "is_impossible": True}
BOB, RAY = {"start": 8, "end": 11, "text": "Bob"}, {"start": 12, "end": 15, "text": "Ray"}
WHO = {"start": 0, "end": 3, "text": "Who"}
ONLY_BOB = [("Bob", 8)]


def result(value, control="answer", target="text"):
    return {"from_name": control, "to_name": target, "value": value}


def answers(path):
    [example] = read_examples(path)
    return list(zip(example.answers, example.starts, strict=True))


FULL = {
    "two annotators": (DATA, [[result(BOB)], [result(RAY)]], [("Bob", 8), ("Ray", 12)]),
    "typed": (DATA, [[result({"text": ["Bob"]})]], [("Bob", None)]),
    "typed in another box": (DATA, [[result({"text": ["Bob"]}, "reply")]], [("Bob", None)]),
    "a note": (DATA, [[result({"text": ["met"]}, "notes"), result(BOB, "label")]], ONLY_BOB),
    "a comment on a span": (DATA, [[result(BOB), result(BOB | {"text": ["sure"]})]], ONLY_BOB),
    "on the question": (
        DATA,
        [[result({"start": 0, "end": 3}, target="question"), result(BOB)]],
        ONLY_BOB,
    ),
    "on the question by another name": (DATA, [[result(WHO, target="t2"), result(BOB)]], ONLY_BOB),
    "on the title": (
        DATA | {"title": "Who"},
        [[result({"start": 0, "end": 3}, target="title")]],
        [],
    ),
    "evidence too": (DATA, [[result(RAY, "evidence"), result(BOB)]], ONLY_BOB),
    "no text": (DATA, [[result({"start": 8, "end": 11})]], ONLY_BOB),
    "a spelt line break": (
        DATA,
        [[result(BOB | {"end": 15, "text": "Bob\\nRay"})]],
        [("Bob\nRay", 8)],
    ),
    "null": (DATA, [None, [result(None), {"type": "relation"}, result(BOB)]], ONLY_BOB),
    "corrected": (IMPORTED, [[result(BOB)]], ONLY_BOB),
    "corrected to none": (DATA | {"answer": "Ann"}, [[result({"choices": ["No answer"]})]], []),
    "not yet annotated": (DATA | {"answers": ["Ann"]}, [], [("Ann", None)]),
}


@pytest.mark.parametrize("case", FULL)
def test_the_full_export_gives_the_annotators_answers(tmp_path, case):
    data, results, expected = FULL[case]
    task = {"id": 1, "data": data, "annotations": [{"result": each} for each in results]}
    (path := tmp_path / "export.json").write_text(json.dumps([task]))
    assert answers(path) == expected


def flat_export(path, rows):
    rows = [{"id": 1, "annotation_id": number} | DATA | row for number, row in enumerate(rows)]
    with path.open("w", newline="") as file:
        if path.suffix == ".json":
            json.dump(rows, file)
            return path
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {k: json.dumps(x) if isinstance(x, list) else x for k, x in row.items()}
            )
    return path


FLAT = {
    "two annotators": ([{"answer": [BOB]}, {"answer": [RAY]}], [("Bob", 8), ("Ray", 12)]),
    "typed": ([{"answer": "Bob"}, {"answer": "Ray"}], [("Bob", None), ("Ray", None)]),
    "on the question": ([{"label": [WHO, BOB]}], ONLY_BOB),
    "only on the question": ([{"answer": [WHO]}], []),
    "no text": ([{"span": [{"start": 8, "end": 11}]}], ONLY_BOB),
    "corrected": ([IMPORTED | {"label": [BOB]}], ONLY_BOB),
    "corrected by one of two": ([{"answer": "Ann"}, {"answer": "Ann", "label": [BOB]}], ONLY_BOB),
}


@pytest.mark.parametrize("name", ["export.json", "export.csv"])
@pytest.mark.parametrize("case", FLAT)
def test_a_flat_export_gives_the_annotators_answers_and_can_be_scored(tmp_path, case, name):
    rows, expected = FLAT[case]
    path = flat_export(tmp_path / name, rows)
    assert answers(path) == expected
    examples, source = read_questions(path)
    write_predictions(
        out := tmp_path / "out.csv", examples, [Answer("Bob", 8, 11, 1)], source.table
    )
    assert (
        read_predictions(out) == {"1": "Bob"}
        and read_examples(out)[0].answers == examples[0].answers
    )
    assert not expected or score(examples, read_predictions(out))["f1"] == 100


def test_two_projects_questions_with_one_id_are_not_merged(tmp_path):
    path = flat_export(tmp_path / "a.json", [{"answer": [BOB]}, {"question": "Who else?"}])
    with pytest.raises(InputError, match="the id '1' is used twice"):
        read_examples(path)


@pytest.mark.parametrize(
    "annotations", [5, [None], [{"result": [5]}], [{"result": [{"value": 5}]}]]
)
def test_annotations_of_another_shape_get_one_line(tmp_path, annotations):
    (path := tmp_path / "a.json").write_text(
        json.dumps([{"data": DATA, "annotations": annotations}])
    )
    with pytest.raises(InputError, match=r'a\.json: \[0\]: "annotations" need'):
        read_examples(path)
