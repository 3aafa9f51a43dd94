import json
import re
from types import SimpleNamespace

import numpy as np
import pytest

from carc_reader import Answer, Example
from experiments.bundled import making, model_card, teacher
from reader_core.errors import InputError
from tests.support import invoke


def write_squad(path, articles, answered=True, marked=False):
    """Each article has two paragraphs, and each paragraph a person of its own."""

    def paragraph(name):
        answer = {"text": name, "answer_start": 0}
        met = {"id": name, "question": f"Who is {name}?", "answers": [answer]}
        left = {"id": f"{name}-no", "question": "Who left?", "answers": [], "is_impossible": True}
        return {"context": f"{name} met Bob.", "qas": [met] * answered + [left] * marked}

    data = [
        {"title": f"{path.stem} {n}", "paragraphs": [paragraph(f"Ann{n}{x}") for x in "xy"]}
        for n in articles
    ]
    path.write_text(json.dumps({"data": data}))
    return path


def test_a_withheld_articles_unanswerable_questions_are_withheld_with_it(tmp_path):
    train = write_squad(tmp_path / "v1.json", range(40))
    kept, withheld = making.split(train, write_squad(tmp_path / "v2.json", range(45), marked=True))
    assert (len(kept), len(withheld)) == (38 * 4, 2 * 4)
    assert sum(each.unanswerable for each in withheld) == 4
    assert {each.context for each in kept}.isdisjoint(each.context for each in withheld)
    with pytest.raises(InputError, match="marks no question"):
        making.split(train, train)


class Encoding(SimpleNamespace):
    def __len__(self):
        return len(self.ids)


class LongWordTeacher:
    """Both tokenizer and model. A word's id is its length: answers start long and end short."""

    model_max_length, device, batches = 12, "cpu", 0

    def __call__(self, *texts, input_ids=None, verbose=True):
        if input_ids is not None:
            self.batches += 1
            return [self._tensor(input_ids), self._tensor(-input_ids)]
        words = [(n, x.span()) for n, text in enumerate(texts) for x in re.finditer(r"\S+", text)]
        sides, offsets = zip(*words, strict=True)
        return [Encoding(ids=[b - a for a, b in offsets], sequence_ids=sides, offsets=offsets)]

    def pad(self, batch, **_):
        ids = np.array([(row + [0] * 12)[:12] for row in batch["input_ids"]])
        return SimpleNamespace(to=lambda _: {"input_ids": ids})

    def _tensor(self, array):
        tensor = SimpleNamespace(numpy=lambda: array)
        tensor.float = tensor.cpu = lambda: tensor
        return tensor


def test_the_teacher_labels_passages_by_character_and_only_once(monkeypatch):
    mock = LongWordTeacher()
    monkeypatch.setattr(teacher, "_teacher", lambda: (mock, mock))
    monkeypatch.setattr(teacher, "_PART", 3)
    examples = [
        Example("0", "Whereabouts ?", "Ann saw Norway up there", ["Norway"], [8]),
        Example("1", "Who?", "Ann left", unanswerable=True),
        Example("2", "Who?", "it rained", ["it"], [0]),
        Example("3", "Who?", "far too long " * 5, ["far"], [0]),
    ]
    for _ in range(2):
        labels = teacher.soft_labels(examples)
        assert labels.characters[[0, 2], :, 0].tolist() == [[8, 16], [3, 1]]
        assert np.isfinite(labels.logits).sum(axis=2).tolist() == [[5, 5], [0, 0], [2, 2], [0, 0]]
        assert mock.batches == 1


def test_the_cards_figures_are_those_of_a_reader_whose_scores_are_known(tmp_path, monkeypatch):
    def answer(example):
        """The first word: at 0.8 if it is asked for, and at 0.6 of a marked question."""
        name = example.context.split()[0]
        score = 0.8 if name in example.question else 0.6 if example.unanswerable else 0.1
        return Answer(name, 0, len(name), score)

    reader = SimpleNamespace(answer_all=lambda examples, min_score: list(map(answer, examples)))
    monkeypatch.setattr(model_card, "open_reader", lambda _: reader)
    dev = write_squad(tmp_path / "v1.json", range(3))
    dev2 = write_squad(tmp_path / "v2.json", range(3), marked=True)
    result = invoke(model_card.main, dev, dev2, "--plot", tmp_path / "score.png")
    written, capitals, best, given, near, far, right = map(json.loads, result.stdout.splitlines())
    assert written["f1"] == capitals["f1"] == 100
    assert (best["min_score"], best["f1"], given["f1"]) == (0.61, 100, 50)
    assert near["auc"] == far["auc"] == 1
    assert list(right.values()) == [100]
    assert (tmp_path / "score.png").read_bytes().startswith(b"\x89PNG")
