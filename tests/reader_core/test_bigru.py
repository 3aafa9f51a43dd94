import keras
import numpy as np
import pytest
import tensorflow as tf

from reader_core.layers.bigru import BiGRU
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.pieces import Attended
from tests import references


@pytest.mark.parametrize("path", ["run_packed", "run_unmasked"])
@pytest.mark.parametrize("return_sequences", [True, False])
@pytest.mark.parametrize("lengths", [[3, 7, 1, 7, 5], [1], [2, 2]])
def test_outputs_and_gradients_are_those_of_keras(path, return_sequences, lengths):
    random = np.random.default_rng(0)
    sequence = tf.constant(random.normal(size=(len(lengths), 7, 6)), tf.float32)
    mask = tf.sequence_mask(lengths, 7)
    ours = BiGRU(4, return_sequences)
    stock = keras.layers.Bidirectional(keras.layers.GRU(4, return_sequences=return_sequences))
    ours.build(sequence.shape)
    stock.build(sequence.shape)
    references.randomise(ours)
    stock.set_weights(ours.get_weights())
    upstream = random.normal(size=ours.compute_output_shape(sequence.shape)).astype(np.float32)

    def results(layer, run):
        with tf.GradientTape() as tape:
            tape.watch(sequence)
            output = run()
        gradients = tape.gradient(output, [sequence, *layer.weights], tf.constant(upstream))
        return map(tf.convert_to_tensor, [output, *gradients])

    found = results(ours, lambda: getattr(ours, path)(sequence, mask))
    expected = results(stock, lambda: stock(sequence, mask=mask))
    for own, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, right, atol=2e-5)


@pytest.mark.parametrize("path", ["run_packed", "run_unmasked"])
def test_pieces_give_the_outputs_and_gradients_of_the_whole(path):
    random, mask, layer = np.random.default_rng(0), tf.sequence_mask([3, 5], 5), BiGRU(4)
    shapes = (2, 5, 3), (2, 5, 2), (2, 2, 4), (2, 5, 1)
    sources = [tf.constant(random.normal(size=shape), tf.float32) for shape in shapes]
    first, weights, values, last = sources
    layer.build((None, None, 8))
    references.randomise(layer)

    def results(sequence):
        with tf.GradientTape() as tape:
            tape.watch(sources)
            output = getattr(layer, path)(sequence(), mask)
        return map(tf.convert_to_tensor, [output, *tape.gradient(output, sources + layer.weights)])

    found = results(lambda: [first, Attended(weights, values), last])
    expected = results(lambda: tf.concat([first, weights @ values, last], axis=2))
    for own, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, right, atol=2e-5)


@pytest.mark.parametrize("units", [4, 256])
def test_bfloat16_gives_the_outputs_and_gradients_of_float32_to_its_own_precision(units):
    random, mask = np.random.default_rng(0), tf.sequence_mask([3, 7, 1, 5], 8)
    sequence = tf.constant(random.normal(size=(4, 8, 6)), tf.float32)
    upstream = random.normal(size=(4, 8, 2 * units))
    exact, rounded = BiGRU(units), BiGRU(units, dtype="mixed_bfloat16")
    exact.build(sequence.shape)
    rounded.build(sequence.shape)
    rounded.set_weights(exact.get_weights())

    def results(layer):
        with tf.GradientTape() as tape:
            tape.watch(sequence)
            output = tf.cast(layer(sequence, mask), tf.float32)
            loss = output * upstream
        return [output, *tape.gradient(loss, [sequence, *layer.weights])]

    for own, right in zip(results(rounded), results(exact), strict=True):
        assert np.linalg.norm(own - right) < 0.02 * np.linalg.norm(right)


def test_dropout_has_one_mask_for_all_steps_and_keeps_the_mean():
    keras.utils.set_random_seed(0)
    layer, ones = SequenceDropout(0.6), np.ones((40, 3, 100), np.float32)
    dropped = layer(ones, training=True).numpy()
    assert (dropped == dropped[:, :1]).all()
    assert (dropped > 0).mean() == pytest.approx(0.6, abs=0.03)
    assert dropped.mean() == pytest.approx(1, abs=0.05)
    assert (layer(ones, training=True).numpy() != dropped).any()
    assert (layer(ones).numpy() == 1).all()
