import dataclasses
import json

import numpy as np
import pytest

import carc_reader
import carc_tf
from carc_reader import Example, chances
from carc_reader.corpus import Corpus
from carc_tf import evaluation, spans
from carc_tf.data.negatives import Negatives
from carc_tf.data.training_set import TrainingSet
from reader_core.text.plan import Draws
from reader_core.text.tokens import PATTERN
from reader_core.text.vocabulary import Vocabulary
from tests.support import DEV, PLAIN, TRAIN, batch_of, checkpoint_arrays, make_carc

pytestmark = pytest.mark.usefixtures("untraced")

PETS = [
    Example("1", "Who feeds the gerbil?", "Ann feeds the gerbil.", "Ann", title="pets"),
    Example("2", "Who bought it?", "Bob bought the gerbil a wheel.", "Bob", title="pets"),
    Example("3", "What barks?", "The dog barks.", "dog", title="pets"),
    Example("4", "Who sleeps?", "ANN sleeps by the gerbil.", "ANN", title="pets"),
    Example("5", "What melts?", "Snow melts in May.", "Snow", title="weather"),
    Example("6", "What freezes?", "Snow melts in May.", unanswerable=True, title="weather"),
    Example("7", "Who knows?", "Snow melts in May.", "Eve", title="weather"),
]
CAREFUL = carc_tf.RECIPES["careful"]


def test_the_loss_is_a_softmax_over_every_span_and_none():
    logits = np.random.default_rng(0).normal(-1, 2, size=(3, 2, 5)).astype(np.float32)
    targets = np.array([[1, 3], [-1, -1], [4, 4]])
    odds = np.exp(logits[:, 0, :, None] + logits[:, 1, None, :])
    totals = 1 + odds.sum(axis=(1, 2))
    expected = -np.log([odds[0, 1, 3], 1, odds[2, 4, 4]] / totals)
    log_probs = np.asarray(spans.with_no_answer(logits))
    np.testing.assert_allclose(spans.loss_against_none(targets, logits), expected, 1e-4)
    np.testing.assert_allclose(spans.span_or_none_loss(targets, log_probs), expected, 1e-3)
    np.testing.assert_allclose(np.exp(log_probs[:, 0]).sum(axis=1), 1 - 1 / totals, 1e-5)
    np.testing.assert_allclose(np.exp(chances.log_answerable(logits)), 1 - 1 / totals, 1e-5)


def test_calibration_finds_the_weights_that_drew_the_outcomes():
    random = np.random.default_rng(0)
    evidence = chances.evidence(random.random(20_000), np.log(random.random(20_000)))
    right = random.random(20_000) < chances.calibrated(evidence, [1.0, 0.6, 0.4])
    assert chances.fit_calibration(evidence, right) == pytest.approx([1.0, 0.6, 0.4], abs=0.1)
    assert np.isfinite(chances.fit_calibration(evidence[:300], np.ones(300))).all()
    assert chances.auc([3, 2], [2, 1]) == 3.5 / 4


def test_negatives_are_likely_passages_that_lack_the_answer():
    negatives = Negatives(PETS, Corpus.of(PETS, PATTERN))
    near, far = negatives.near().tolist(), negatives.far(np.random.default_rng(0)).tolist()
    assert [passage for question, passage in near if question == 0] == [1, 2]
    assert {PETS[q].title == PETS[p].title for q, p in near} == {True}
    assert {PETS[q].title == PETS[p].title for q, p in far} == {False}
    assert {question for question, _ in near + far} <= set(range(5))


def test_a_marked_question_teaches_none_and_a_lost_answer_nothing():
    corpus = Corpus.of(PETS, PATTERN)
    off = TrainingSet(corpus, CAREFUL.changed({"no_answer": False}), PETS)
    usable = TrainingSet(corpus, CAREFUL.changed({"near_negatives": 1, "vary_case": 1}), PETS)
    assert (off.rows.tolist(), usable.rows.tolist()) == ([0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 5])
    usable.add_negatives()
    batcher, indices = usable.batcher(Vocabulary()), np.arange(len(usable.rows))
    inputs, targets = usable.batch(batcher, indices, Draws(0, 0, indices))
    assert (targets[:5] >= 0).all() and targets[5:].tolist() == [[-1, -1]] * 6
    assert ((inputs["passage"] > 0).sum(axis=1) == usable.lengths).all()
    words = ["".join(map(chr, row)).rstrip("\0") for row in inputs["word_chars"]]
    texts = ["".join(words[at] for at in row if at) for row in inputs["passage"]]
    written = [PETS[row].context.replace(" ", "") for row in usable.rows]
    assert texts != written and [*map(str.lower, texts)] == [*map(str.lower, written)]


def test_keras_predict_and_the_export_give_the_calibrated_score(tmp_path):
    model = make_carc("careful", self_attention=False)
    model.no_answer.calibration.assign([0.5, 0.8, 3.0])
    examples = carc_tf.read_examples(DEV)[:6]
    logits = model.batch_logits(batch_of(model, examples)[0]).astype(float)
    odds = np.exp(logits[:, 0, :, None] + logits[:, 1, None, :])
    totals = 1 + odds.sum(axis=(1, 2))
    best = np.tril(np.triu(odds), 20).max(axis=(1, 2)) / totals
    expected = 1 / (1 + np.exp(-0.5 - 0.8 * np.log(best / (1 - best)) - 3 * np.log(1 - 1 / totals)))

    model.save(tmp_path / "model.keras")
    model.export(tmp_path / "model.onnx", format="onnx")
    for reader in (carc_tf.load(tmp_path), carc_reader.load(tmp_path / "model.onnx")):
        assert [x.score for x in reader.answer_all(examples)] == pytest.approx(expected, 1e-3)
    inputs = next(iter(model.dataset(examples, training=False)))
    assert model.predict_step(inputs)["score"].numpy() == pytest.approx(expected, 1e-3)


def test_training_saves_averaged_and_calibrated_weights(tmp_path, vector_file, monkeypatch):
    monkeypatch.setattr(evaluation, "FEWEST_TO_CALIBRATE", 10)
    train = carc_tf.read_examples(TRAIN) + PETS
    settings = PLAIN | {"average_weights": 0.9}
    run = carc_tf.train(
        train, tmp_path, dev=DEV, vectors=vector_file, recipe="careful", steps=6, settings=settings
    )
    saved, stored = carc_tf.load(tmp_path), checkpoint_arrays(tmp_path)
    dev = carc_tf.read_examples(DEV)
    negatives = evaluation.negatives_among(dev, Corpus.of(dev, PATTERN), round(len(dev) / 2))
    own, others = (
        np.array([each.score for each in saved.answer_all(examples, min_score=0)])
        for examples in (dev, negatives)
    )
    pairs_in_order = 100 * np.mean(own[:, None] > others)
    assert run.best["dev"]["answerable_auc"] == pytest.approx(pairs_in_order, abs=0.5)
    assert abs(pairs_in_order - 50) > 1  # or the two kinds could be swapped unnoticed
    assert saved.calibration == run.model.calibration != list(chances.UNCALIBRATED)
    name = "pointer/point_vector"
    assert np.array_equal(saved.pointer.point_vector.numpy(), stored[f"optimizer/average/{name}"])
    assert not np.array_equal(stored[f"weights/{name}"], stored[f"optimizer/average/{name}"])


def test_below_min_score_the_answer_is_empty():
    reader, asked = carc_reader.load(), ("Who met Bob?", "Ann met Bob. Eve stayed at home.")
    best, second, *_ = reader.top_answers(*asked, min_score=0)
    assert reader.top_answers(*asked, min_score=second.score * 1.01) == [best]
    none = dataclasses.replace(best, answer="", start=0, end=0)
    assert reader.answer(*asked, min_score=1) == none
    assert reader.answer_all([Example("1", *asked)], min_score=1) == [none]
    with pytest.raises(carc_reader.InputError, match="min_score must be a number from 0 to 1"):
        reader.answer(*asked, min_score=50)


def test_the_two_kinds_are_scored_apart_on_request(tmp_path):
    qas = [
        {"id": "1", "question": "Who?", "answers": [{"text": "Ann Lee"}]},
        {"id": "2", "question": "Why?", "answers": [], "is_impossible": True},
        {"id": "3", "question": "How?", "answers": [], "is_impossible": True},
    ]
    article = {"title": "Ann", "paragraphs": [{"context": "Ann Lee left.", "qas": qas}]}
    (tmp_path / "dev.json").write_text(json.dumps({"data": [article]}))
    examples = carc_reader.read_examples(tmp_path / "dev.json")
    predictions = {"1": "Ann", "2": "", "3": "left"}
    assert {each.title for each in examples} == {"Ann"}
    together = carc_reader.score(examples, predictions)
    assert list(together) == ["exact_match", "f1", "lcs_f1"]
    assert carc_reader.score(examples, predictions, apart=True) == together | {
        **{"HasAns_exact": 0, "HasAns_f1": pytest.approx(200 / 3), "HasAns_total": 1},
        **{"NoAns_exact": 50, "NoAns_f1": 50, "NoAns_total": 2},
    }
