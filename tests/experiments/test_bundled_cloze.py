import json

import pytest

import cloze_reader
from cloze_reader import books
from cloze_reader.formats import cbt_text
from experiments.bundled import cloze
from tests.support import invoke, sets

pytestmark = pytest.mark.usefixtures("untraced")


def sentences(book, count=30):
    return [["Ann", "cat", *(f"{book}{at}x{n}" for n in range(12))] for at in range(count)]


def test_it_learns_both_kinds_from_no_held_out_text(tmp_path, monkeypatch):
    held_out = {"valid": sentences("valid"), "test": sentences("test")}
    for split, text in held_out.items():
        for kind, answer in (("NE", "Ann"), ("CN", "cat")):
            question = cbt_text([*text, ["XXXXX"]], answer, ["Ann", "cat"])
            (tmp_path / f"cbtest_{kind}_{split}.txt").write_text(question)
    texts = {
        "quoting": [held_out["valid"][0], *sentences("kept")],
        "reprint": [*held_out["test"], *sentences("preface")],
    }
    (folder := tmp_path / "books").mkdir()
    for name in texts:
        (folder / f"{name}.txt").write_text(name)
    monkeypatch.setattr(
        books, "_tagged", lambda name: [(each, "N" + "C" * 13) for each in texts[name]]
    )

    paths = f"--books={folder}", f"--data={tmp_path}", f"--runs={tmp_path}"
    result = invoke(cloze.main, *paths, "--steps=1", *sets({"units": 2, "embedding_dim": 2}))
    assert "reprint.txt is left out" in result.stderr
    figures = json.loads(result.stdout)
    assert figures["NE test"] + figures["CN test"] == 100  # one question, with two answers
    made = cloze_reader.read_questions(tmp_path / "bundled-asreader-questions.txt")
    assert {each.answer for each in made} == {"Ann", "cat"}
    words = cloze_reader.load(tmp_path / "bundled-asreader" / "model.onnx").vocabulary.words
    assert {word[:4] for word in words} == {"Ann", "cat", "kept", "XXXX"}
