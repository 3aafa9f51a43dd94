import gzip
import json

import numpy as np
import pytest

from carc_reader import Example, InputError, compare, score
from reader_core.comparing.intervals import Estimate

SHORT, LONG = "Ann met Bob Ray in May.", "Ann met Bob Ray in May. " + "So it goes. " * 40
DEV = [
    Example("1", "Who met Bob?", SHORT, "Ann"),
    Example("2", "Ann met WHOM?", SHORT, ["Bob Ray", "Ray"]),
    Example("3", "In which month?", LONG, "May"),
    Example("4", "Name the man.", LONG, "Bob Ray"),
]
A = {"1": "Ann", "2": "Bob Ray", "3": "in May", "4": "Ann"}
B = {"1": "Bob", "2": "Ray", "4": "Bob Ray"}


def f1s(groups):
    return [(name, x.questions, round(x.a["f1"])) for name, x in groups.items()]


def test_one_system_by_kind_of_question_with_its_worst_answers():
    found = compare(DEV, A)
    assert found.overall.a["f1"] == pytest.approx(score(DEV, A)["f1"])
    assert f1s(found.by_question_word) == [("who", 2, 100), ("which", 1, 67), ("other", 1, 0)]
    assert f1s(found.by_answer_length) == [("1", 2, 83), ("2", 2, 50)]
    assert f1s(found.by_passage_length) == [("1-99", 2, 100), ("100-149", 2, 33)]
    assert [case.id for case in found.examples["a_wrong"]] == ["4", "3"]
    assert found.overall.difference is None and "A-B" not in str(found)


def test_two_systems_part_where_their_f1_differs(caplog):
    found = compare(DEV, A, B, examples=1)
    assert found.counts == {"a_better": 2, "b_better": 1}
    assert {sort: [x.id for x in cases] for sort, cases in found.examples.items()} == {
        "a_better": ["1"],
        "b_better": ["4"],
    }
    assert found.overall.difference["f1"].value == pytest.approx(200 / 3 - 50)
    assert "B: Questions with no prediction" in caplog.text


def test_the_interval_is_paired_and_is_that_of_the_reports():
    right = np.random.default_rng(0).random((2, 200)) < 0.5
    right[1, 10:] = right[0, 10:]
    dev = [Example("", "Who?", SHORT, "Ann")] * 200
    found = compare(dev, *np.where(right, "Ann", "Bob").tolist()).overall.difference["f1"]
    first, second = (Estimate.of(100.0 * each[None]) for each in right)
    assert (found.low, found.high) == pytest.approx((first - second).interval)
    assert 0 < found.high - found.low < (first.interval[1] - first.interval[0]) / 2


def test_a_model_may_decline_only_where_some_question_has_no_answer():
    class Model:
        def answer_all(self, examples, min_score=0.2):
            return ["" if min_score else "Ann" for _ in examples]

    assert compare(DEV[:1], Model()).overall.a["f1"] == 100
    found = compare([DEV[0], Example("5", "Why?", SHORT, unanswerable=True)], Model())
    assert f1s(found.by_answer_length) == [("none", 1, 100), ("1", 1, 0)]


def test_the_bundled_model_by_its_name():
    assert compare(DEV[:1], "bundled").overall.a["f1"] == 100


def test_files_may_be_gzipped_and_need_no_passages(tmp_path):
    (dev := tmp_path / "dev.csv").write_text("id,question,answer\n1,Who?,Ann\n")
    (a := tmp_path / "a.json.gz").write_bytes(gzip.compress(b'{"1": "Ann"}'))
    found = compare(dev, a, {"1": "Bob"})
    assert (found.overall.a["f1"], found.by_passage_length) == (100, {})
    assert json.loads(json.dumps(found.as_dict()))["overall"]["difference"]["f1"]["low"] == 100


@pytest.mark.parametrize(
    ("a", "options", "cause"),
    [
        ("m.keras", {}, "carc_tf.load"),
        (None, {}, "a mapping"),
        (A, {"examples": -1}, "whole number"),
    ],
)
def test_bad_arguments_are_named(a, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(DEV, a, **options)


def test_two_leaderboard_systems(shared_data):
    folder = shared_data / "squad"
    systems = (folder / "predictions" / f"{x}-ensemble.json" for x in ("bert", "match-lstm"))
    found = compare(folder / "dev-v1.1.json", *systems).overall
    assert (found.a["f1"], found.b["f1"]) == pytest.approx((92.19558, 76.75556))
    assert 14 < found.difference["f1"].low < found.difference["f1"].high < 17
