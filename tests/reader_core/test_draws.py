"""First weights, augmentation and masks follow from the seed, and from nothing else."""

import keras
import numpy as np
import pytest

import asreader_tf
import carc_tf
from carc_tf.training import make_task
from reader_core.layers import initializers
from reader_core.layers.dropout import Noise, SequenceDropout, masks_drawn_again, masks_from
from reader_core.text.plan import BatchPlan, Draws
from reader_core.training.stepping import Parts
from tests.support import DATA, PLAIN, TRAIN


@pytest.mark.parametrize(
    ("ours", "stock"),
    [
        (initializers.Glorot(), keras.initializers.GlorotUniform(0)),
        (initializers.Orthogonal(), keras.initializers.Orthogonal(seed=0)),
        (initializers.Normal(0.1), keras.initializers.RandomNormal(stddev=0.1, seed=0)),
        (initializers.Uniform(0.1), keras.initializers.RandomUniform(-0.1, 0.1, seed=0)),
    ],
)
def test_an_initialiser_has_the_distribution_of_keras_own(ours, stock):
    keras.utils.set_random_seed(0)
    first, second, theirs = (np.array(each((100, 300))) for each in (ours, ours, stock))
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    np.testing.assert_allclose(*(np.quantile(x, shares) for x in (first, theirs)), atol=0.006)
    keras.utils.set_random_seed(0)
    assert (np.array(ours((100, 300))) == first).all() and (first != second).any()


@pytest.mark.parametrize("shape", [(3, 7), (7, 3), (4, 4)])
def test_an_orthogonal_matrix_has_singular_values_of_one(shape):
    matrix = np.array(initializers.Orthogonal()(shape))
    assert matrix.shape == shape
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 1, 1e-5)


def test_masks_from_noise_keep_their_share_and_are_new_unless_drawn_again():
    layer = SequenceDropout(0.6)
    with masks_from(Noise(Draws(0, 0, range(50)).noise(900))):
        earlier = layer.scales(50, 300)
        with masks_drawn_again(layer):
            first = layer.scales(50, 300)
        again, later = layer.scales(50, 300), layer.scales(50, 300)
    np.testing.assert_array_equal(again, first)
    kept = np.array([earlier, first, later]) > 0
    assert kept.mean() == pytest.approx(0.6, abs=0.01)
    assert np.abs(np.corrcoef(kept.reshape(3, -1)) - np.eye(3)).max() < 0.03


def carc_task():
    changes = PLAIN | {"train_passage_tokens": 30, "vary_case": 0.5}
    examples = carc_tf.read_examples(TRAIN)
    settings = carc_tf.RECIPES["careful"].changed(changes)
    return make_task(examples, examples, DATA / "sample-vectors.txt", settings)


def cloze_task():
    corpus = asreader_tf.training.Corpus.open(DATA / "sample-news", "train")
    return asreader_tf.training.make_task(corpus, corpus, asreader_tf.settings.RECIPES["fast"])


def example_of(part, row):
    """What one row is taught, without its padding and its batch's own numbering of words."""
    inputs, sides = part.inputs, []
    for side in {"passage", "document", "question"} & inputs.keys():
        tokens = inputs[side][row][inputs[side][row] > 0]
        sides.append(inputs["word_chars"][tokens] if "word_chars" in inputs else tokens)
    return *sides, part.targets[row], part.noise[row]


@pytest.mark.parametrize("make", [carc_task, cloze_task])
def test_an_example_is_taught_the_same_in_any_part_of_its_batch(make):
    task = make()
    plan = BatchPlan(task.lengths, 12, 1, seed=3)
    whole, cut = (Parts(plan, task.make_batch, *cuts, 1, 10, 0) for cuts in ((1, 1), (2, 3)))
    for step, place in np.ndindex(3, 12):
        row, (turn, replica) = place // 6, divmod(place % 6, 2)
        if place < len(plan.batch(step)):
            expected = example_of(whole.part(step, 0, 0), place)
            np.testing.assert_equal(example_of(cut.part(step, turn, replica), row), expected)
