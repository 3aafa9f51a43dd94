"""The samples in data/, and data sets as other people publish them."""

from collections import Counter
from pathlib import Path

import pytest

from carc_reader.data_files.questions import read_examples
from carc_reader.locating import locate_answer
from carc_tf.data import official
from reader_core.files.digests import file_digest

SAMPLES = Path(__file__).parents[2] / "data"


def outcome(example):
    if location := locate_answer(example):
        return "repaired" if location.repaired else "right"
    return "not in passage" if example.answers else "no answer"


@pytest.mark.parametrize(
    ("name", "passages", "questions"),
    [("sample-train.json", 25, 125), ("sample-dev.json", 6, 30), ("sample.csv", 8, 40)],
)
def test_samples_have_the_stated_sizes_and_right_starts(name, passages, questions):
    examples = read_examples(SAMPLES / name)
    assert (len({example.context for example in examples}), len(examples)) == (passages, questions)
    for example in examples:
        assert example.answers
        assert all(map(example.context.startswith, example.answers, example.starts))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("AddSent.json", {"right": 3560}),
        ("cmrc2018_trial.json", {"right": 995, "repaired": 5}),
        ("covid-qa.json", {"right": 1146, "repaired": 234}),
        ("farm-answer-offset-wrong.json", {"repaired": 1}),
        ("farm-answer-wrong.json", {"not in passage": 1}),
        ("farm-eval-sample.json", {"right": 2, "no answer": 1}),
        ("farm-noanswer.json", {"no answer": 1}),
        ("hf-flattened-100.jsonl", {"right": 98, "repaired": 1, "not in passage": 1}),
        ("mrqa-newsqa-sample.jsonl", {"right": 17}),
        ("xquad.zh.json", {"right": 1190}),
    ],
)
def test_repairs_and_skips_in_published_files(shared_data, name, counts):
    assert Counter(map(outcome, read_examples(shared_data / "wild" / name))) == counts


def test_the_two_empty_questions_of_cmrc_are_reported(shared_data, caplog):
    read_examples(shared_data / "wild" / "cmrc2018_trial.json")
    assert "empty questions left out: 2 " in caplog.text


def test_the_dev_checksum_is_that_of_the_official_file(shared_data):
    assert file_digest(shared_data / "squad" / official.DEV.name) == official.DEV.sha256
