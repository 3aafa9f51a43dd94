"""Each layer on a padded batch, against NumPy on each example alone."""

import keras
import numpy as np
import pytest

from asreader_tf import AttentionSum
from carc_tf import layers
from carc_tf.layers import similarity
from reader_core.layers.bigru import BiGRU
from reader_core.layers.dropout import Noise, SequenceDropout, masks_from
from tests.references import bigru, gru_step, randomise, sigmoid, softmax

RANDOM = np.random.default_rng(0)
PASSAGE, QUESTION = (RANDOM.normal(size=(3, n, 6)).astype(np.float32) for n in (7, 4))
LENGTHS = [(7, 2), (3, 4), (1, 1)]
PASSAGE_MASK = np.arange(7) < np.array(LENGTHS)[:, :1]
QUESTION_MASK = np.arange(4) < np.array(LENGTHS)[:, 1:]
PAIR = PASSAGE, QUESTION, PASSAGE_MASK, QUESTION_MASK
WORDS = np.array([2, 0, 1], np.int32), np.array([[5, 6, 7], [9, 0, 0], [7, 5, 0]], np.int32)


def check(layer, inputs, reference):
    layer(*inputs)
    randomise(layer)
    outputs = keras.tree.flatten(layer(*inputs))
    for row, (t, q) in enumerate(LENGTHS):
        expected = keras.tree.flatten(reference(PASSAGE[row, :t], QUESTION[row, :q]))
        for output, right in zip(outputs, expected, strict=True):
            real = output.numpy()[row][tuple(map(slice, right.shape))]
            np.testing.assert_allclose(real, right, atol=2e-5)


def kernel(dense):
    return dense.kernel.numpy()


def trilinear(layer, passage, question):
    weights = layer.similarity.numpy().ravel()
    return np.array([[weights @ np.r_[p, q, p * q] for q in question] for p in passage])


def relu(x):
    return np.maximum(x, 0)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("int8", 0.02)])
def test_input_embedding(dtype, tolerance):
    layer, vectors = layers.InputEmbedding(2, 6, 3, 4, dtype), PASSAGE[0, :2]
    layer(*WORDS)
    randomise(layer)
    layer.set_vectors(vectors)
    characters = layer.characters.get_weights()[0]
    spelled = [bigru(layer.spelling, characters[chars[chars > 0]]) for chars in WORDS[1]]
    expected = np.hstack([[vectors[1], np.zeros(6), vectors[0]], spelled])
    np.testing.assert_allclose(layer(*WORDS), expected, atol=tolerance)


def test_filter():
    def reference(passage, question):
        norm = np.linalg.norm
        largest = np.array([max(p @ q / norm(p) / norm(q) for q in question) for p in passage])
        return passage * largest[:, None], largest

    check(layers.Filter(), (PASSAGE, QUESTION, QUESTION_MASK), reference)


@pytest.mark.parametrize("join", [True, False])
def test_encoder(join):
    layer = layers.Encoder(4, 3, join, keep_prob=0.5)

    def reference(passage, _):
        outputs = [passage]
        for each in layer.stack:
            outputs.append(bigru(each, outputs[-1]))
        return np.hstack(outputs[1:]) if join else outputs[-1]

    check(layer, (PASSAGE, PASSAGE_MASK), reference)


@pytest.mark.parametrize(
    ("affinity", "product"),
    [("plain", False), ("scaled", False), ("projected", True), ("trilinear", True)],
)
def test_coattention(affinity, product):
    layer = layers.Coattention(4, affinity, product, keep_prob=0.5)

    def reference(passage, question):
        scores = passage @ question.T / (1 if affinity == "plain" else np.sqrt(6))
        if affinity == "projected":
            weights = kernel(layer.projection)
            scores = relu(passage @ weights) @ relu(question @ weights).T / np.sqrt(4)
        if affinity == "trilinear":
            scores = trilinear(layer, passage, question)
        para_aware = np.hstack([question, softmax(scores, axis=0).T @ passage])
        context = softmax(scores) @ para_aware
        fused = np.hstack([passage, context] + [passage * context[:, :6]] * product)
        return (
            bigru(layer.passage_fusion, fused),
            bigru(layer.question_fusion, para_aware),
            softmax(scores),
        )

    check(layer, PAIR, reference)


def test_the_similarity_drops_each_side_by_its_own_mask_the_passage_first():
    random = np.random.default_rng(1)
    noise = random.integers(-(2**15), 2**15, (3, 12), np.int16)
    weights = random.normal(size=(3, 6)).astype(np.float32)
    with masks_from(Noise(noise)):
        scores = similarity.trilinear(PASSAGE, QUESTION, weights, SequenceDropout(0.5), True)
    scales = 2 * (noise < 0)[:, None, :]
    p, q = (PASSAGE * scales[..., :6])[:, :, None], (QUESTION * scales[..., 6:])[:, None]
    expected = p @ weights[0] + q @ weights[1] + (p * q) @ weights[2]
    np.testing.assert_allclose(scores, expected, atol=2e-5)


def test_attention_flow():
    layer = layers.AttentionFlow(4, keep_prob=0.5)

    def reference(passage, question):
        scores = trilinear(layer, passage, question)
        attended, summary = softmax(scores) @ question, softmax(scores.max(axis=1)) @ passage
        flow = np.hstack([passage, attended, passage * attended, passage * summary])
        return (
            bigru(layer.passage_fusion, flow),
            bigru(layer.question_fusion, question),
            softmax(scores),
        )

    check(layer, PAIR, reference)


@pytest.mark.parametrize("form", ["dot", "additive"])
def test_self_attention(form):
    layer = layers.SelfAttention(7, form, keep_prob=0.5)  # more units than one chunk has

    def reference(passage, _):
        queries, keys = passage @ kernel(layer.query), passage @ kernel(layer.key)
        if form == "dot":
            attention = softmax(relu(queries) @ relu(keys).T / np.sqrt(7))
        else:
            attention = softmax(np.tanh(queries[:, None] + keys) @ layer.vector.numpy())
        joined = np.hstack([passage, attention @ passage])
        return bigru(layer.aggregation, joined * sigmoid(joined @ kernel(layer.gate))), attention

    check(layer, (PASSAGE, PASSAGE_MASK), reference)


@pytest.mark.parametrize("kind", [layers.Pointer, layers.PassagePointer])
def test_pointer(kind):
    layer = kind(4, keep_prob=0.5)

    def reference(passage, question):
        def point(state, more=0):
            hidden = passage @ kernel(layer.passage_keys) + state @ kernel(layer.state_query)
            return softmax(np.tanh(hidden + more) @ layer.point_vector.numpy()[:, 0])

        weights, bias = layer.question_keys.get_weights()
        pooling = np.tanh(question @ weights + bias) @ layer.pool_vector.numpy()[:, 0]
        state = softmax(pooling) @ question
        start = point(state)
        halves = zip(layer.cells, (state[:3], state[3:]), strict=True)
        state = np.concatenate([gru_step(cell, start @ passage, half) for cell, half in halves])
        if kind is layers.Pointer:
            return np.log([start, point(state)])
        after = bigru(layer.after_start, np.c_[passage, start[:, None] * passage, start])
        return np.log([start, point(state, after @ kernel(layer.end_keys))])

    check(layer, PAIR, reference)


CONTRACT = {
    "input": (lambda: layers.InputEmbedding(2, 6, 3, 4, "int8"), WORDS),
    "filter": (layers.Filter, (PASSAGE, QUESTION, QUESTION_MASK)),
    "encoder": (lambda: layers.Encoder(4, 2, True, 0.5), (PASSAGE, PASSAGE_MASK)),
    "coattention": (lambda: layers.Coattention(4, "projected", True, 0.5), PAIR),
    "flow": (lambda: layers.AttentionFlow(4, 0.5), PAIR),
    "dot": (lambda: layers.SelfAttention(4, "dot", 0.5), (PASSAGE, PASSAGE_MASK)),
    "additive": (lambda: layers.SelfAttention(4, "additive", 0.5), (PASSAGE, PASSAGE_MASK)),
    "pointer": (lambda: layers.Pointer(4, 0.5), PAIR),
    "passage pointer": (lambda: layers.PassagePointer(4, 0.5), PAIR),
    "bigru": (lambda: BiGRU(4, 0.5, False, "orthogonal"), (PASSAGE, PASSAGE_MASK)),
    "sum": (AttentionSum, (PASSAGE, QUESTION[:, 0], np.zeros((3, 7), np.int32), PASSAGE_MASK)),
}


@pytest.mark.parametrize("name", CONTRACT)
def test_every_layer_saves_knows_its_shapes_and_runs_in_each_precision(name, tmp_path):
    make, inputs = CONTRACT[name]
    layer = make()
    symbols = [keras.Input(batch_shape=array.shape, dtype=array.dtype.name) for array in inputs]
    model = keras.Model(symbols, layer(*symbols))
    expected = keras.tree.flatten(layer(*inputs))
    assert [each.shape for each in model.outputs] == [tuple(each.shape) for each in expected]

    model.save(tmp_path / "layer.keras")
    loaded = keras.saving.load_model(tmp_path / "layer.keras").layers[-1]
    assert loaded.get_config() == layer.get_config()
    for found, right in zip(keras.tree.flatten(loaded(*inputs)), expected, strict=True):
        np.testing.assert_array_equal(found, right)

    for precision in ("float16", "bfloat16"):
        mixed = type(layer).from_config(layer.get_config() | {"dtype": f"mixed_{precision}"})
        mixed(*inputs)
        mixed.set_weights(layer.get_weights())
        for found, right in zip(keras.tree.flatten(mixed(*inputs)), expected, strict=True):
            assert found.dtype == ("float32" if name.endswith(("pointer", "sum")) else precision)
            np.testing.assert_allclose(found.numpy().astype(np.float32), right, atol=0.06)
