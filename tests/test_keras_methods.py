"""What Keras offers of any model works on each reader, or is refused before a file is written."""

import copy
import functools
import pickle
from pathlib import Path

import keras
import numpy as np
import pytest

import asreader_tf
import carc_tf
from reader_core.text.vocabulary import Vocabulary
from tests.support import DATA, DEV, PLAIN, make_carc

pytestmark = [pytest.mark.usefixtures("untraced"), pytest.mark.filterwarnings("ignore:`shuffle")]

ASKED = "Then ___ met Bob.", "The old king met Bob in the city."
EXAMPLES = carc_tf.read_examples(DEV)[:4]
QUESTIONS = [
    asreader_tf.Question(str(n), text.split(), ["Then", "XXXXX", "left"], answer=answer)
    for n, (text, answer) in enumerate(
        [("Ann met Bob", "Ann"), ("Bob met the king", "Bob"), ("The king met Ann", "Eve")]
    )
]


def make_cloze(units=3):
    words = Vocabulary(["XXXXX", "Ann", "Bob", "met", "the", "king", "Then"])
    changes = {"units": units, "embedding_dim": 4, "spare_vectors": 8, "hide_names": 1}
    model = asreader_tf.ASReader(asreader_tf.RECIPES["fast"].changed(changes), len(words))
    model.vocabulary = words
    return model


MAKERS = {
    "carc": functools.partial(make_carc, "careful", **PLAIN, vary_case=1, word_chars=3),
    "asreader": make_cloze,
    "ensemble": lambda: asreader_tf.Ensemble.of([make_cloze(2), make_cloze(3)]),
}


@pytest.fixture(scope="module", params=MAKERS)
def model(request):
    keras.utils.set_random_seed(0)
    (made := MAKERS[request.param]()).run_eagerly = True
    return made


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def data_of(model):
    return EXAMPLES if isinstance(model, carc_tf.CARC) else QUESTIONS


def with_weights(twin, model):
    twin.set_weights(model.get_weights())
    return twin


def by_file(model, name, save, load=None):
    save(name)
    if load:
        return load(name)
    (twin := type(model).from_config(model.get_config())).load_weights(name)
    return twin


def by_state_tree(model):
    (twin := keras.models.clone_model(model)).set_state_tree(model.get_state_tree())
    return twin


COPIES = {
    "clone_model": lambda m: with_weights(keras.models.clone_model(m), m),
    "to_json": lambda m: with_weights(keras.models.model_from_json(m.to_json()), m),
    "save_weights": lambda m: by_file(m, "m.weights.h5", m.save_weights),
    "load_weights of .keras": lambda m: by_file(m, "m.keras", m.save),
    "save unzipped": lambda m: by_file(
        m, "m", functools.partial(m.save, zipped=False), keras.saving.load_model
    ),
    "state tree": by_state_tree,
    "pickle": lambda m: pickle.loads(pickle.dumps(m)),
    "deepcopy": copy.deepcopy,
}
REFUSALS = {
    "quantize": lambda m: m.quantize("int8"),
    "litert": lambda m: m.export("m.tflite", format="litert"),
    "openvino": lambda m: m.export("m.xml", format="openvino"),
    "legacy save": lambda m: m.save("m.h5"),
    "predict on text": lambda m: m.predict(data_of(m)),
    "fit on a path": lambda m: m.fit(str(DATA / "sample.csv")),
    "no targets": lambda m: m.evaluate(m.dataset(data_of(m), training=False).take(1), verbose=0),
    "clone_function": lambda m: keras.models.clone_model(m, clone_function=lambda layer: layer),
}


@pytest.mark.parametrize("habit", [*COPIES, *REFUSALS])
def test_a_habit_gives_the_same_answers_or_one_line_and_no_file(model, habit):
    if habit in COPIES:
        assert COPIES[habit](model).answer(*ASKED) == model.answer(*ASKED)
        return
    with pytest.raises(ValueError) as refusal:
        REFUSALS[habit](model)
    assert "\n" not in str(refusal.value) and not list(Path().iterdir())


def test_evaluate_scores_each_question_once_as_it_is(model):
    data, plain = data_of(model), keras.models.clone_model(model)
    plain.set_weights(model.get_weights())
    is_carc = isinstance(model, carc_tf.CARC)
    plain.settings = model.settings.changed({"vary_case" if is_carc else "hide_names": 0})
    plain.compile(metrics=["f1" if is_carc else "accuracy"], run_eagerly=True)
    expected = plain.evaluate(plain.dataset(data), verbose=0)
    assert is_carc or expected[1] == pytest.approx(model.accuracy(data) / 100)

    varied = model.dataset(data, batch_size=2)
    for batches in (varied, varied.prefetch(1), model.dataset(data, training=False)):
        assert model.evaluate(batches, verbose=0) == pytest.approx(expected[0], 1e-5)
    taught = model.test_on_batch(*next(iter(model.dataset(data))))
    assert taught != pytest.approx(expected[0], 1e-5)


def test_predict_takes_what_preprocess_gave(model):
    asked, expected = model.preprocess(*ASKED), model.answer(*ASKED)
    for found in (model.predict(asked, verbose=0), model.predict(asked.inputs, verbose=0)):
        assert found["score"] == pytest.approx(model.predict_on_batch(asked)["score"])
        assert found["score"] == pytest.approx([expected.score], 1e-4)
    shapes = {name: array.shape for name, array in asked.inputs.items()}
    assert model.compute_output_shape(shapes) == model(asked.inputs).shape


def test_frozen_layers_and_the_optimiser_outlast_saving(model):
    model = copy.deepcopy(model)
    model.layers[0].trainable = False
    model.compile(keras.optimizers.SGD(0.5, momentum=0.9), run_eagerly=True)
    assert float(copy.deepcopy(model).optimizer.learning_rate) == 0.5
    batches = model.dataset(data_of(model))
    validation = model.dataset(data_of(model), training=False)
    logs = model.fit(batches, validation_data=validation, verbose=0).history
    assert logs["val_loss"] == pytest.approx([model.evaluate(batches, verbose=0)])

    loaded = by_file(model, "m.keras", model.save, keras.saving.load_model)
    assert [x.trainable for x in loaded.weights] == [x.trainable for x in model.weights]
    assert not loaded.layers[0].trainable and int(loaded.optimizer.iterations) == 1
    np.testing.assert_equal(*([x.numpy() for x in m.optimizer.variables] for m in (loaded, model)))


def test_a_model_with_no_vocabulary_refuses_text(model):
    bare = type(model).from_config(model.get_config() | {"vocabulary": "[]"})
    for use in (lambda: bare.answer(*ASKED), lambda: bare.export("served")):
        with pytest.raises(carc_tf.InputError, match="no vocabulary"):
            use()
    assert not list(Path().iterdir())
