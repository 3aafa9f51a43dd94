"""Keras, the SavedModel and the ONNX file are one model."""

import json
import multiprocessing

import numpy as np
import pytest
import tensorflow as tf

import asreader_tf
import carc_reader
import carc_tf
from carc_reader.exported import BUNDLED
from reader_cli import asreader
from tests.support import DATA, DEV, PLAIN, ROOT, batch_of, invoke, make_carc

pytestmark = pytest.mark.usefixtures("untraced")

EXAMPLES = carc_tf.read_examples(DEV)


def assert_alike(reader, model):
    found, expected = reader.answer_all(EXAMPLES), model.answer_all(EXAMPLES)
    assert [(x.start, x.end) for x in found] == [(x.start, x.end) for x in expected]
    assert [x.score for x in found] == pytest.approx([x.score for x in expected], rel=1e-3)


def test_the_bundled_graph_is_the_bundled_keras_model():
    reader, model = carc_reader.load(), carc_tf.load()
    assert_alike(reader, model)
    assert model.settings.changed(vars(reader.settings)) == model.settings
    assert reader.vocabulary.words == model.vocabulary.words
    assert reader.token_pattern == model.token_pattern
    assert BUNDLED.stat().st_size < model.embedding.table.numpy().nbytes / 2  # it has no copy


def test_carc_as_onnx(tmp_path):
    model = make_carc("paper", attention="bidaf", **PLAIN)  # what the bundled model is not
    model.export(tmp_path / "model.onnx", format="onnx")
    assert_alike(carc_reader.load(tmp_path / "model.onnx"), model)
    with pytest.raises(carc_tf.InputError, match="belongs to CARC: use `carc`"):
        asreader_tf.load(tmp_path / "model.onnx")
    (tmp_path / "cut.onnx").write_bytes((tmp_path / "model.onnx").read_bytes()[:5000])
    with pytest.raises(carc_tf.InputError, match=r"cut\.onnx: it is not a whole ONNX file"):
        carc_reader.load(tmp_path / "cut.onnx")


def test_carc_as_a_saved_model_by_the_manuals_code(tmp_path, monkeypatch):
    model = make_carc(**PLAIN)
    with monkeypatch.context() as as_on_a_card:
        as_on_a_card.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
        model.export(tmp_path / "served")
    assert b"CudnnRNN" not in (tmp_path / "served" / "saved_model.pb").read_bytes()
    monkeypatch.chdir(tmp_path)
    code = (ROOT / "docs" / "exports.md").read_text().split("```python\n")[-1].split("```")[0]
    exec(code, names := {})
    assert_alike(names["reader"], model)
    inputs, _ = batch_of(model, EXAMPLES[:3])
    np.testing.assert_allclose(names["served"].serve(inputs), model(inputs), atol=1e-5)
    by_name = names["served"].signatures["serving_default"](**inputs)
    np.testing.assert_allclose(by_name["log_probs"], model(inputs), atol=1e-5)
    with pytest.raises(carc_tf.InputError, match="is no SavedModel"):
        model.export(tmp_path)


def test_the_as_reader_in_both_formats(tmp_path):
    settings = asreader_tf.RECIPES["fast"].changed({"units": 3, "embedding_dim": 4})
    model = asreader_tf.ASReader(settings, 0)
    model.save(tmp_path / "model.keras")
    for form, name in (("onnx", "model.onnx"), ("saved-model", "served")):
        options = f"--model={tmp_path}", f"--format={form}", f"--out={tmp_path / name}"
        assert invoke(asreader.main, "export", *options).exit_code == 0
    served = tf.saved_model.load(tmp_path / "served")
    description = json.loads((tmp_path / "served" / "assets" / "reader.json").read_text())
    questions = DATA / "sample-cbt" / "cbtest_NE_test.txt"
    asked = "Then ___ left.", "Ann met Bob, and Ann left Bob."
    for reader in (
        asreader_tf.load(tmp_path / "model.onnx"),
        asreader_tf.ExportedReader(description, served.outputs),
    ):
        assert reader.accuracy(questions) == model.accuracy(questions)
        found, expected = (
            {x.answer: x.score for x in y.top_answers(*asked)} for y in (reader, model)
        )
        assert found == pytest.approx(expected, rel=1e-4)


def ask(reader, results):
    try:
        results.put(reader.answer_all(EXAMPLES * 3)[0].answer)
    except carc_tf.InputError as error:
        results.put(str(error))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_gets_an_answer_or_is_told_what_to_do(tiny_carc):
    forking, exported = multiprocessing.get_context("fork"), carc_reader.load()
    results = forking.Queue()
    for reader, expected in (
        (exported, exported.answer_all(EXAMPLES)[0].answer),
        (tiny_carc, "spawn"),
    ):
        forking.Process(target=ask, args=(reader, results), daemon=True).start()
        assert expected in results.get(timeout=60)
