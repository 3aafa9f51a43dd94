import functools

import keras
import numpy as np
import pytest
import tensorflow as tf

from reader_core.layers import hardware
from reader_core.layers.bigru import BiGRU
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.joint_gru import JointGRU
from reader_core.layers.masking import masked_softmax
from reader_core.layers.pieces import Attended
from tests import references


@pytest.mark.parametrize("path", ["run_compiled", "run_unmasked", "run_joint"])
@pytest.mark.parametrize("return_sequences", [True, False])
@pytest.mark.parametrize("lengths", [[3, 7, 1, 7, 5], [1], [2, 2]])
def test_outputs_and_gradients_are_those_of_keras(path, return_sequences, lengths):
    random = np.random.default_rng(0)
    sequence = tf.constant(random.normal(size=(len(lengths), 7, 6)), tf.float32)
    mask = tf.sequence_mask(lengths, 7)
    ours = BiGRU(4, return_sequences=return_sequences)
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

    joint = JointGRU([ours.forward_gru.cell, ours.backward_gru.cell])
    run = getattr(ours, path, functools.partial(ours.run_unmasked, joint=joint))
    found = results(ours, lambda: run([sequence], mask))
    expected = results(stock, lambda: stock(sequence, mask=mask))
    for own, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, right, atol=2e-5)


@pytest.mark.parametrize(("cores", "bfloat16"), [(1, False), (5, False), (2, True)])
@pytest.mark.parametrize(
    ("batch_size", "width", "return_sequences"), [(3, 45, True), (70, 5, True), (70, 5, False)]
)
def test_pieces_under_dropout_give_what_keras_does_on_the_whole(
    cores, bfloat16, batch_size, width, return_sequences, monkeypatch
):
    monkeypatch.setattr("reader_core.cores.usable_cores", lambda: cores)
    random, layer = np.random.default_rng(0), BiGRU(11, return_sequences=return_sequences)
    mask, values_mask = (
        tf.sequence_mask([most, *random.integers(1, most + 1, batch_size - 1)])
        for most in (width, 3)
    )
    shapes = (width, 3), (width, 3), (3, 4), (width, 1)  # the last piece is often dropped whole
    sources = [tf.constant(random.normal(size=(batch_size, *each)), tf.float32) for each in shapes]
    first, scores, values, last = sources
    scales = tf.constant((random.random((2, batch_size, 8)) < 0.6) / 0.6, tf.float32)
    layer.bfloat16 = bfloat16
    layer.build((None, None, 8))
    references.randomise(layer)

    def results(run):
        with tf.GradientTape() as tape:
            tape.watch(sources)
            attended = Attended(masked_softmax(scores, values_mask[:, None]), values, values_mask)
            output = run([first, attended, last], mask, scales)
            loss = tf.sin(output + 1)
        return map(tf.convert_to_tensor, [output, *tape.gradient(loss, sources + layer.weights)])

    for own, right in zip(results(layer.run_compiled), results(layer.run_unmasked), strict=True):
        np.testing.assert_allclose(
            own, right, 1e-5, 0.03 * np.abs(right).max() if bfloat16 else 2e-4
        )


def test_each_direction_and_each_row_has_its_own_mask_and_spared_features_none(monkeypatch):
    layer, drawn = BiGRU(4, keep_prob=0.6), []
    layer.build((None, None, 100))
    monkeypatch.setattr(BiGRU, "run_compiled", lambda *given: drawn.append(given[-1]) or tf.ones(1))
    for training in (True, False):
        layer(tf.ones((40, 3, 100)), tf.ones((40, 3), bool), training=training, spared=6)
    scales, outside_training = drawn[0].numpy(), drawn[1]
    assert outside_training is None and (scales[:, :, 94:] == 1).all()
    assert len(np.unique(scales.reshape(80, 100), axis=0)) == 80
    assert (scales[:, :, :94] > 0).mean() == pytest.approx(0.6, abs=0.03)
    assert scales.mean() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("units", [4, 129])
def test_a_gru_that_misses_cudnn_says_so_once_and_still_computes(units, monkeypatch, caplog):
    sequence, mask = tf.random.stateless_normal((2, 3, 5), (0, 0)), tf.sequence_mask([3, 2])
    expected = (on_cpu := BiGRU(units))(sequence, mask)
    monkeypatch.setattr(hardware, "gpus", lambda: [hardware.Gpu("absent", (7, 5))])
    monkeypatch.setattr(hardware, "missed_cudnn", set())
    (layer := BiGRU(units)).build(sequence.shape)
    layer.set_weights(on_cpu.get_weights())
    for training in (True, False):
        np.testing.assert_allclose(layer(sequence, mask, training=training), expected, atol=1e-5)
    assert caplog.text.count("can't reach cuDNN") == 1


def test_saturated_gates_are_exact_and_a_nan_is_not_lost():
    layer, mask = BiGRU(4), tf.ones((200, 2), bool)
    sequence = np.linspace(-60, 60, 400, dtype=np.float32).reshape(200, 2, 1)
    layer.build(sequence.shape)
    sequence[0] = np.nan
    found = layer(sequence, mask).numpy()
    assert np.isnan(found[0]).all()
    np.testing.assert_allclose(found[1:], layer.run_unmasked([sequence], mask)[1:], atol=3e-6)


def test_bfloat16_gives_the_outputs_and_gradients_of_float32_to_its_own_precision():
    units = 4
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
