import dataclasses
import gzip
import json

import numpy as np
import pytest

from cloze_reader import Candidate, InputError, Question, compare, load
from cloze_reader.corpus import Corpus
from cloze_reader.plots import accuracy_figure
from cloze_reader.predictions import write_predictions
from reader_core.comparing.intervals import Estimate

STORY, ASKED = ["Bob", "met", "Bob", ".", "Ann", "left", "."], ["XXXXX", "left", "."]
TEST = [
    Question("1", STORY, ASKED, ["Ann", "Bob"], "Ann"),
    Question("2", STORY, ASKED, ["Ann", "Bob", "Eve"], "Bob"),
    Question("3", [*STORY, "Eve"], ASKED, ["Ann", "Bob", "Eve"], "Eve"),
    Question("4", [*STORY, "Eve"], ASKED, ["Ann", "Bob", "Eve"], "Ann"),
]
A = {"1": "Ann", "2": "Bob", "3": "Eve", "4": "Bob"}
B = {"1": "Bob", "2": "Bob", "4": "Ann"}


def accuracies(groups):
    return [(name, group.questions, round(group.a["accuracy"])) for name, group in groups.items()]


def test_one_system_by_kind_of_question_with_its_wrong_answers(caplog):
    comparison = compare(TEST, A)
    assert comparison.overall.a == {"accuracy": 75} and comparison.overall.difference is None
    assert accuracies(comparison.by_document_length) == [("7", 2, 100), ("8", 2, 50)]
    assert accuracies(comparison.by_candidates) == [("2", 2, 100), ("3", 2, 50)]
    assert accuracies(comparison.by_answer_rank) == [("1", 1, 100), ("2", 3, 67)]
    assert json.loads(json.dumps(comparison.as_dict()))["examples"]["a_wrong"] == [
        {
            "id": "4",
            "question": "XXXXX left .",
            "context": "Bob met Bob . Ann left . Eve",
            "candidates": ["Ann", "Bob", "Eve"],
            "answer": "Ann",
            "predictions": {"a": "Bob"},
        }
    ]
    assert not caplog.text


def test_two_systems_part_where_only_one_is_right(caplog):
    comparison = compare(TEST, A, B, examples=1)
    assert comparison.counts == {"a_better": 2, "b_better": 1}
    assert len(comparison.examples["a_better"]) == 1
    assert str(comparison).splitlines()[-5:] == [
        "Only B is right on 1 of 4",
        "  XXXXX left .  (id 4)",
        '    gold  "Ann"',
        '    A     "Bob"  (wrong)',
        '    B     "Ann"  (right)',
    ]
    paired = Estimate.of(np.array([[100.0, 0, 100, -100]]))
    assert dataclasses.astuple(comparison.overall.difference["accuracy"]) == (25, *paired.interval)
    assert "B: Questions with no prediction, which score 0: 1 of 4" in caplog.text


def test_the_rows_are_the_points_of_the_plots():
    names = [f"Name{number}" for number in range(20)]
    document = [name for count, name in enumerate(reversed(names), 1) for _ in range(count)]
    questions = [Question("", document + ["."] * n, ASKED, names, names[n]) for n in range(20)]
    right = np.arange(20) % 3 == 0
    comparison = compare(questions, np.where(right, names, ""))
    lengths, ranks = accuracy_figure({"a": right}, Corpus.open(questions), (4, 2)).axes
    for groups, axes in (
        (comparison.by_document_length, lengths),
        (comparison.by_answer_rank, ranks),
    ):
        plotted = axes.lines[0].get_ydata()
        assert [group.a["accuracy"] for group in groups.values()] == pytest.approx(plotted)
    assert list(comparison.by_document_length)[:2] == ["210-211", "212-213"]
    assert list(comparison.by_answer_rank)[-2:] == ["9", "10+"]


def test_with_no_candidates_every_word_of_the_document_is_one():
    comparison = compare([Question("1", STORY, ASKED, answer="Ann")], ["Ann"])
    assert (list(comparison.by_candidates), list(comparison.by_answer_rank)) == (["4"], ["2"])


def test_a_model_scores_its_own_accuracy():
    model = load()
    overall = compare(TEST, model, "bundled").overall
    assert overall.a == overall.b == {"accuracy": model.accuracy(TEST)}


def test_predictions_in_each_form(tmp_path):
    (packed := tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(A).encode()))
    numbered = {int(identifier): word for identifier, word in A.items()}
    for system in packed, numbered, A.values(), [Candidate(word, 1, ()) for word in A.values()]:
        assert compare(TEST, system) == compare(TEST, A)


def test_predictions_for_other_data_with_the_same_ids_are_noticed(caplog):
    compare(TEST, {"1": "Eve", "2": "Tom", "3": "Eve", "4": ""})
    assert "may be for other data: 2 of 4" in caplog.text


def test_questions_that_share_an_id_have_no_predictions_by_id(tmp_path):
    with pytest.raises(InputError, match="2 questions have the id '1'"):
        compare(TEST[:1] * 2, A)
    with pytest.raises(InputError, match="2 questions have the id '1'"):
        write_predictions(tmp_path / "a.json", Corpus.open(TEST[:1] * 2), [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"a": "m.keras"}, "asreader_tf.load"),
        ({"a": "absent.json"}, "absent.json: No such file"),
        ({"a": None}, "A must be an Attention Sum Reader"),
        ({"b": ["Ann"]}, "B: there are 1 predictions for 4 questions"),
        ({"a": {"1": 7}}, "A: the prediction must be text"),
        ({"a": {"x": "Ann"}}, "A: no prediction has the id of a question"),
        ({"examples": -1}, "whole number"),
        ({"data": [Question("1", STORY, ASKED)]}, "no answer to score against"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        compare(**{"data": TEST, "a": A} | arguments)


@pytest.mark.parametrize(
    "text",
    ["", '{"1": "An', '["Ann"]', '{"accuracy": 75.0}', pytest.param("[" * 10_000, id="deep")],
)
def test_a_file_that_holds_no_predictions_is_refused(tmp_path, text):
    (path := tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=r"a\.json: expected a JSON object of \{id: word\}"):
        compare(TEST, path)
