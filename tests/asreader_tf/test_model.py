import dataclasses

import h5py
import keras
import numpy as np
import pytest

from asreader_tf import ASReader, AttentionSum, Ensemble, InputError, Question
from asreader_tf.ensemble import choose
from asreader_tf.settings import RECIPES
from cloze_reader import baselines, reading
from cloze_reader.batches import Batcher
from cloze_reader.corpus import Corpus
from cloze_reader.reading import Opinion
from reader_core import stored
from reader_core.text.plan import Draws
from reader_core.text.vocabulary import Vocabulary
from tests.references import bigru, randomise, softmax

WORDS = Vocabulary(["XXXXX", "met", ".", "left", "@entity0", "@entity1", "@entity2"])
SETTINGS = RECIPES["cbt-ne"].changed({"embedding_dim": 5, "units": 4})


def question(document, candidates="Ann Bob", asked="XXXXX left .", answer="Ann"):
    return Question("1", document.split(), asked.split(), candidates.split(), answer)


def make_reader(seed=0, **changes):
    keras.utils.set_random_seed(seed)
    model = ASReader(SETTINGS.changed(changes), len(WORDS))
    model.vocabulary = WORDS
    return model


def inputs_of(questions, settings=SETTINGS, draws=None):
    corpus = Corpus.open(questions)
    return Batcher(corpus, WORDS, settings).batch(range(len(corpus)), draws)


@pytest.fixture(scope="module")
def reader():
    randomise(model := make_reader())
    return model


def test_the_attention_sum_against_numpy():
    random = np.random.default_rng(0)
    document, asked = random.normal(size=(2, 5, 3)), random.normal(size=(2, 3))
    words = np.array([[0, 1, 0, 3, 1], [0, 0, 2, 0, 0]], np.int32)
    found = AttentionSum()(document, asked, words, np.arange(5) < [[5], [3]])
    for row, length in enumerate([5, 3]):
        attention = softmax(document[row, :length] @ asked[row])
        np.testing.assert_allclose(found[row], np.bincount(words[row, :length], attention, 5), 1e-5)


def test_the_model_against_numpy_with_padding_and_two_unseen_names(reader):
    inputs, targets = inputs_of(
        [question("Bob met Ann . Bob"), question("Ann met Cy . " * 3, asked="Cy met XXXXX . .")]
    )
    bob, _, ann, _, bob_again = rows = inputs["document"][0, :5]
    assert bob == bob_again != ann and targets.tolist() == [[2], [0]]
    table = reader.embedding.get_weights()[0]
    asked = bigru(reader.question_encoder, table[inputs["question"][0, :3]])
    attention = softmax(bigru(reader.document_encoder, table[rows]) @ asked)
    expected = np.bincount([0, 1, 2, 3, 0], attention, 12)
    np.testing.assert_allclose(reader(inputs)[0], expected, atol=1e-6)


def test_the_order_of_the_candidates_changes_no_answer_even_in_a_tie(reader):
    tied = make_reader()
    tied.set_weights([np.zeros_like(weight) for weight in tied.get_weights()])
    for model in (reader, tied):
        orders = ["Ann", "Bob", "Eve"], ["Eve", "Bob", "Ann"]
        first, second = (model.top_answers("___ left.", "Bob met Ann.", each) for each in orders)
        assert first == second and first[-1].answer == "Eve"
    assert [(each.answer, each.score) for each in first] == [
        ("Bob", 0.25),
        ("Ann", 0.25),
        ("Eve", 0),
    ]


def test_raw_text_gives_ranked_words_and_their_places(reader):
    context = 'Zoë met "Bob".\r\nZoë left.'
    ranked = reader.top_answers("XXXXX left.", context, top_k=10)
    assert {each.answer: len(each.occurrences) for each in ranked} == {
        "Zoë": 2,
        "met": 1,
        "Bob": 1,
        "left": 1,
    }
    assert all(context[slice(*span)] == each.answer for each in ranked for span in each.occurrences)
    for arguments, message in [
        (("Who left?", context), "needs one gap"),
        (("___ left.", " "), "context is empty"),
        (("___ left.", context, ["New York"]), "one word"),
        (("___ left.", context, ["Eve"]), "no candidate occurs"),
    ]:
        with pytest.raises(InputError, match=message):
            reader.answer(*arguments)


def test_training_permutes_the_markers_and_nothing_else():
    news = question("@entity0 met @entity1 . @entity0", "@entity0 @entity1", "@entity1 met XXXXX")
    seen = set()
    for seed in range(30):
        inputs, _ = inputs_of([news], draws=Draws(seed, 0, [0]))
        first, met, second, _, again = inputs["document"][0]
        assert (met, again, inputs["question"][0, 0]) == (WORDS.id("met"), first, second)
        seen.add((first, second))
    assert len(seen) == 6


def test_features_mark_the_neighbours_of_the_gap():
    inputs, _ = inputs_of([question("said Ann . Bob", asked="Said XXXXX .")])
    assert inputs["features"][0, 1].tolist() == [1, 0, 0, 1, 1, 0]
    assert inputs["features"][0, 2].tolist() == [0, 1, 0, 0, 0, 0]


def test_baselines():
    corpus = Corpus.open(
        [question("Bob met Bob . Ann left . Bob"), question("Ann met Ann . Bob left .")]
    )
    assert reading.marks(baselines.frequency(corpus), corpus).tolist() == [False, True]
    assert reading.marks(baselines.word_distance(corpus), corpus).tolist() == [True, False]


def test_members_are_chosen_by_validation_accuracy():
    dev = Corpus.open([question("Ann met Bob")] * 3)
    words = np.array([dev.words.index("Ann"), dev.words.index("Bob")])
    beliefs = [[0.1, 0.1, 0.1], [0.9, 0.9, 0.4], [0.4, 0.4, 0.9], [0.6, 0.0, 0.6]]
    opinions = [[Opinion(words, np.array([p, 1 - p])) for p in own] for own in beliefs]
    assert choose(opinions, dev, "average") == [1, 3, 2]
    assert choose(opinions, dev, "average", share=0.5) == [1, 3]
    assert choose(opinions, dev, "top-mean") == [1]
    assert choose(opinions, dev, "greedy") == [1, 2]


def test_an_ensemble_is_one_keras_model_that_averages(reader, tmp_path):
    other = make_reader(seed=1, units=3, token_features=True)
    Ensemble.of([reader, other]).save(tmp_path / "both.keras")
    loaded = keras.saving.load_model(tmp_path / "both.keras")
    inputs, _ = inputs_of([question("Bob met Ann . Bob")])
    np.testing.assert_allclose(loaded(inputs), (reader(inputs) + other(inputs)) / 2, atol=1e-6)
    assert loaded.vocabulary.words == WORDS.words
    with pytest.raises(InputError, match="one vocabulary"):
        Ensemble.of([reader, make_reader(spare_vectors=9)])


def test_fit_evaluate_and_predict():
    model, questions = make_reader(), [question("Bob met Ann ."), question("Ann met Bob . Ann")]
    batches = model.dataset(questions)
    before = model.evaluate(batches, verbose=0)
    model.fit(batches, epochs=5, verbose=0, shuffle=False)
    assert model.evaluate(batches, verbose=0) < before
    unanswered = [dataclasses.replace(each, answer=None) for each in questions]
    predicted = model.predict(model.dataset(unanswered, batch_size=1, training=False), verbose=0)
    assert predicted["position"][1] == 0 and 0 < predicted["score"][1] < 1


def test_an_unseen_name_is_not_its_lower_case_word_except_in_older_models():
    def row_of_left(settings):
        return inputs_of([question("Left met Ann")], settings)[0]["document"][0, 0]

    assert row_of_left(SETTINGS) > len(WORDS)
    values = {name: value for name, value in vars(SETTINGS).items() if name != "_folds_case"}
    for kept, folds in [({}, True), ({"exact_words": False}, True), ({"exact_words": True}, False)]:
        older = type(SETTINGS)(**stored.settings(values | kept, "asreader"))
        for settings in (
            older,
            type(SETTINGS)(**stored.settings(vars(older), "asreader")),
        ):  # saved again
            assert (row_of_left(settings) == WORDS.id("left")) == folds
    for name in ("exact_words", "_folds_case"):
        with pytest.raises(InputError, match="there is no setting"):
            SETTINGS.changed({name: False})


def test_each_gate_starts_orthogonal():
    cell = make_reader().document_encoder.backward_gru.cell
    gates = [gate for kernel in cell.get_weights()[:2] for gate in np.split(kernel, 3, axis=1)]
    for gate in gates:
        np.testing.assert_allclose(gate.T @ gate, np.eye(4), atol=1e-5)
    assert len({gate.tobytes() for gate in gates}) == 6


@pytest.mark.parametrize(
    ("share", "training", "known"), [(1, True, 0), (0, True, 1), (1, False, 1)]
)
def test_only_training_hides_names_and_only_capitalised_candidates(share, training, known):
    words = Vocabulary(["XXXXX", "Ann", "met", "Bob"])
    corpus = Corpus.open([question("Ann met Bob Ann", "Ann met", "Ann met XXXXX")])
    batcher = Batcher(corpus, words, SETTINGS.changed({"hide_names": share}))
    inputs = batcher.inputs([corpus[0]], Draws(0, 0, [0]) if training else None)
    ann, met, bob, ann_again = inputs["document"][0]
    assert (ann == words.id("Ann"), met, bob) == (known, words.id("met"), words.id("Bob"))
    assert inputs["question"][0].tolist() == [ann, met, words.id("XXXXX")] and ann == ann_again


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_backbone_is_the_same_model(reader):
    with_features = make_reader(token_features=True)
    inputs, asked, tokens = reader.preprocess("Then ___ left.", "Bob met Ann (Bob).")
    assert asked == ["Then", "XXXXX", "left", "."]
    assert tokens == ["Bob", "met", "Ann", "-LRB-", "Bob", "-RRB-", "."]
    for model in (reader, with_features, Ensemble.of([reader, with_features])):
        np.testing.assert_array_equal(model.backbone(inputs), model(inputs))
        assert set(map(id, model.backbone.weights)) == set(map(id, model.weights))
    layer = reader.backbone.get_layer("document_encoder")
    table = reader.embedding.get_weights()[0]
    states = keras.Model(reader.backbone.inputs, layer.output)(inputs)
    np.testing.assert_allclose(states[0], bigru(layer, table[inputs["document"][0]]), atol=1e-5)


def test_the_backbone_leaves_no_trace_in_a_saved_model(tmp_path):
    model = make_reader()
    assert model.backbone is model.backbone not in model.layers
    model.save_weights(tmp_path / "model.weights.h5")
    with h5py.File(tmp_path / "model.weights.h5") as file:
        assert "backbone" not in file and "embedding/vars/0" in file
