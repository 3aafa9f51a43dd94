"""Hugging Face's rows of CBT, in files and in a program."""

import csv
import gzip
import io
import json

import numpy as np
import pytest
import tensorflow as tf

from cloze_reader import InputError, Question, read_questions
from cloze_reader.corpus import Corpus
from cloze_reader.rows import as_questions

ROWS = [
    {
        "sentences": ["Zoë met Bob .", "`` It 's \"late\" , '' he said ."],
        "question": "Then XXXXX left .",
        "answer": "Zoë",
        "options": ["Zoë", "Bob"],
    },
    {"sentences": ["Eve sang ."], "question": "XXXXX sang", "answer": "Eve", "options": ["Eve"]},
]
QUESTIONS = [
    Question(
        name, " ".join(x["sentences"]).split(), x["question"].split(), x["options"], x["answer"]
    )
    for name, x in zip("12", ROWS, strict=True)
]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def as_csv(printed):
    table = csv.writer(file := io.StringIO())
    table.writerow(ROWS[0])
    table.writerows([printed(x) if isinstance(x, list) else x for x in r.values()] for r in ROWS)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n").rstrip(),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=1),
        json.dumps(COLUMNS),
        as_csv(list),
        as_csv(np.array),
    ],
    ids=range(7),
)
def test_every_export_gives_the_same_questions(tmp_path, text):
    (path := tmp_path / "cbt.gz").write_bytes(gzip.compress(text.encode()))
    assert list(read_questions(path)) == QUESTIONS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES[:-9], "line 2: the JSON is cut short"),
        (json.dumps(ROWS)[:-9], "the JSON is cut short"),
        (as_csv(list)[:80], "line 2: the CSV is cut short"),
        ('{"data": []}', 'line 1: expected a Question, or a row of CBT with "sentences"'),
        (LINES.replace("XXXXX", "Ann"), "line 1: the question has no gap"),
        (json.dumps(ROWS[0] | {"answer": 1}), "line 1: the answer must be text"),
    ],
    ids=range(6),
)
def test_bad_rows_are_refused_with_their_place(tmp_path, text, message):
    (tmp_path / "q.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"q.jsonl: {message}"):
        list(read_questions(tmp_path / "q.jsonl"))


def test_a_malformed_row_is_skipped_and_counted(tmp_path, caplog):
    (tmp_path / "q.jsonl").write_text(LINES + "{oops\n" + LINES)
    assert [question.id for question in read_questions(tmp_path / "q.jsonl")] == [*"1245"]
    assert "Malformed questions skipped: 1" in caplog.text


def test_a_programs_rows_and_tensors_are_questions():
    text, texts = tf.TensorSpec((), tf.string), tf.TensorSpec((None,), tf.string)
    layout = {"sentences": texts, "question": text, "answer": text, "options": texts}
    rows = tf.data.Dataset.from_generator(lambda: ROWS, output_signature=layout)
    datasets = [rows, rows.batch(1), rows.padded_batch(2), rows.ragged_batch(2)]
    for given in [ROWS, COLUMNS, *datasets, *(x.as_numpy_iterator() for x in datasets)]:
        assert list(as_questions(given)) == QUESTIONS
    assert Corpus.open(rows).digest == Corpus.open(QUESTIONS).digest
    with pytest.raises(InputError, match="never ends"):
        Corpus.open(rows.repeat())
    with pytest.raises(InputError, match=r"questions\[1\]: expected a Question"):
        Corpus.open([ROWS[0], "Then XXXXX left ."])
