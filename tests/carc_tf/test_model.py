import itertools
import json
import shutil
import zipfile

import numpy as np
import pytest
import tensorflow as tf

import carc_tf
from carc_reader.spans import best_spans, distinct_spans
from carc_tf.spans import best_span
from tests.support import DEV, TORCH_PYTHON, TRAIN, batch_of, finish, make_carc, start

EXAMPLES = carc_tf.read_examples(TRAIN)
SHORT = [
    carc_tf.Example("1", "Who met Bob?", "Ann met Bob.", ("Ann",)),
    carc_tf.Example("2", "What is in the old city?", "The old city has a long river.", ("river",)),
]
SWITCHES = [
    {"filter": filtered, "attention": attention, "self_attention": matched}
    for filtered, attention, matched in itertools.product(
        [True, False], ["coattention", "bidaf"], [True, False]
    )
]


@pytest.mark.parametrize(
    "switches",
    [*SWITCHES, {"self_attention_form": "additive"}, {"pointer_form": "passage"}],
    ids=str,
)
def test_every_weight_gets_a_gradient_and_neighbours_change_no_output(switches):
    model = make_carc("paper", keep_prob=1, **switches)
    inputs, targets = batch_of(model, SHORT)
    with tf.GradientTape() as tape:
        together = model(inputs, training=True)
        loss = model.loss(targets, together)
    gradients = tape.gradient(loss, model.trainable_weights)
    for weight, gradient in zip(model.trainable_weights, gradients, strict=True):
        assert np.abs(tf.convert_to_tensor(gradient)).max() > 0, weight.path

    alone = model(batch_of(model, SHORT[:1])[0])
    np.testing.assert_allclose(together[:1, :, :4], alone, atol=1e-5)
    assert (np.exp(together[0, :, 4:]) == 0).all()


ON_TORCH = """
import sys, keras, numpy as np, carc_tf
for path in sys.argv[1:]:
    model, batch = carc_tf.load(path), dict(np.load(f"{path}.npz"))
    targets = batch.pop("targets")
    model.loss(targets, model(batch, training=True)).sum().backward()
    np.savez(f"{path}.npz", *(weight.value.grad for weight in model.trainable_weights))
"""


@pytest.mark.torch
def test_every_switch_has_the_same_gradients_on_pytorch(tmp_path):
    others = [
        {"self_attention_form": "additive"},
        {"affinity": "scaled", "pointer_form": "passage"},
    ]
    others += [{"recipe": "careful", "affinity": "projected"}]
    expected = {}
    for number, switches in enumerate(SWITCHES + others):
        model = make_carc(**{"recipe": "paper", "keep_prob": 1} | switches)
        model.save(path := tmp_path / f"{number}.keras")
        inputs, targets = batch_of(model, SHORT)
        np.savez(f"{path}.npz", targets=targets, **inputs)
        with tf.GradientTape() as tape:
            loss = model.loss(targets, model(inputs, training=True))
        expected[path] = tape.gradient(loss, model.trainable_weights)
    finish(start("-c", ON_TORCH, *expected, python=TORCH_PYTHON, KERAS_BACKEND="torch"))
    for path, gradients in expected.items():
        for here, there in zip(gradients, np.load(f"{path}.npz").values(), strict=True):
            np.testing.assert_allclose(there, tf.convert_to_tensor(here), atol=1e-5)


def test_the_int8_table_is_gathered_by_an_operation_that_gpus_have(tiny_carc):
    inputs, _ = batch_of(tiny_carc, SHORT)
    embed = tf.function(lambda: tiny_carc.embedding(inputs["word_ids"], inputs["word_chars"]))
    operations = embed.get_concrete_function().graph.get_operations()
    of_int8 = {each.type for each in operations if any(o.dtype == tf.int8 for o in each.outputs)}
    assert of_int8 - {"Identity"} == {"ResourceGather"}


@pytest.mark.parametrize("longest", [0, 1, 3])
def test_the_best_spans_are_those_of_a_brute_force_search(longest):
    log_probs = np.log(np.random.default_rng(0).dirichlet(np.ones(9), (40, 2)), dtype=np.float32)
    np.testing.assert_allclose(best_spans(log_probs, longest), best_span(log_probs, longest), 1e-5)
    for own, *best in zip(log_probs, *best_spans(log_probs, longest), strict=True):
        spans = [(a, b) for a in range(9) for b in range(a, 9) if not longest or b - a < longest]
        expected = []
        for a, b in sorted(spans, key=lambda span: -own[0, span[0]] - own[1, span[1]]):
            if all(b < first or last < a for first, last, _ in expected):
                expected.append((a, b, np.exp(own[0, a] + own[1, b])))
        np.testing.assert_allclose(best, expected[0], rtol=1e-5)
        np.testing.assert_allclose(list(distinct_spans(own, longest)), expected, rtol=1e-5)


def test_logits_are_the_log_probabilities_before_their_softmax(tiny_carc):
    inputs, targets = batch_of(tiny_carc, SHORT)
    logits, log_probs = tiny_carc(inputs, return_logits=True), tiny_carc(inputs)
    assert not np.allclose(logits[1], log_probs[1], atol=0.1)
    np.testing.assert_allclose(tf.nn.log_softmax(logits), log_probs, atol=1e-6)
    np.testing.assert_allclose(*(tiny_carc.loss(targets, x) for x in (logits, log_probs)), 1e-6)


def test_the_metrics_compare_spans_by_position():
    log_probs = np.full((3, 2, 6), -9, np.float32)
    log_probs[:, 0, 1] = log_probs[:, 1, 3] = 0  # each row points at tokens 1 to 3
    targets = np.array([[1, 3], [3, 3], [4, 5]])
    assert float(carc_tf.metrics.ExactMatch()(targets, log_probs)) == pytest.approx(100 / 3)
    assert float(carc_tf.metrics.F1()(targets, log_probs)) == pytest.approx((100 + 50 + 0) / 3)


USER = """
import json, sys, warnings
import keras, carc_tf
warnings.simplefilter("error", UserWarning)
keras.utils.set_random_seed(0)
model = keras.saving.load_model("moved.keras", safe_mode=True)
model.summary(print_fn=lambda *_, **__: None)
examples = carc_tf.read_examples(sys.argv[1])
predicted = model.predict(model.dataset(examples, batch_size=7, training=False), verbose=0)
answers = model.answer_all(examples)
batches = model.dataset(examples)
model.run_eagerly = True  # until `compile`, after which `fit` and `evaluate` are traced
before = model.evaluate(batches, verbose=0)
model.compile(metrics=["exact_match", "f1"])
model.optimizer.learning_rate = 0.05
stop = keras.callbacks.EarlyStopping("f1", patience=5)
model.fit(batches, epochs=3, verbose=0, shuffle=False, callbacks=[stop])
model.save("fitted.keras")
print(json.dumps({
    "answers": [[each.start, each.end] for each in answers],
    "predicted": list(zip(predicted["start"].tolist(), predicted["end"].tolist())),
    "before": before,
    "after": model.evaluate(batches, verbose=0, return_dict=True),
    "steps": int(keras.saving.load_model("fitted.keras").optimizer.iterations),
}))
"""


@pytest.mark.slow
def test_one_file_is_an_ordinary_keras_model_in_a_new_process(tmp_path, untraced):
    model = make_carc(self_attention=False)
    model.save_whole(tmp_path / "run" / "model.keras")
    shutil.move(tmp_path / "run" / "model.keras", tmp_path / "moved.keras")
    process = start("-c", USER, DEV, cwd=tmp_path)
    expected = [[each.start, each.end] for each in model.answer_all(carc_tf.read_examples(DEV))]
    found = json.loads(finish(process)[0])
    assert found["answers"] == found["predicted"] == expected
    assert found["after"]["loss"] < found["before"]
    assert 0 <= found["after"]["exact_match"] <= found["after"]["f1"] > 0
    assert found["steps"] == 15


def test_a_file_that_is_no_model_of_ours_is_refused_in_one_line(tiny_carc, tmp_path):
    tiny_carc.save(whole := tmp_path / "whole.keras")
    (tmp_path / "cut.keras").write_bytes(whole.read_bytes()[:5000])
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "newer.keras", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b'"format_version": 3', b'"format_version": 9')
            )
    for name, message in [("absent", "no such"), ("cut", "not a whole"), ("newer", "upgrade")]:
        with pytest.raises(carc_tf.InputError, match=f"{name}.keras: .*{message}"):
            carc_tf.load(tmp_path / f"{name}.keras")


def test_the_encoder_drops_the_same_features_of_both_sides_and_others_next_time():
    model, seen = make_carc("paper", filter=False, encoder_layers=2), []
    inputs, _ = batch_of(model, carc_tf.read_examples(TRAIN)[:2])
    inputs["question"], attend = inputs["passage"], model.attention.call
    model.attention.call = lambda *sides, **mode: seen.append(sides) or attend(*sides, **mode)
    for _ in range(2):
        model(inputs, training=True)
    np.testing.assert_array_equal(seen[0][0], seen[0][1])
    assert not np.allclose(seen[0][0], seen[1][0])
