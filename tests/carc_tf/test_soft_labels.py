import numpy as np
import pytest

from carc_reader import Example, read_examples
from carc_reader.corpus import Corpus
from carc_tf import RECIPES
from carc_tf.data.soft_labels import SoftLabels, soft_loss
from carc_tf.data.training_set import TrainingSet
from carc_tf.training import make_task
from reader_core.text.plan import Draws
from reader_core.text.tokens import PATTERN
from reader_core.text.vocabulary import Vocabulary
from reader_core.training.trainer import Trainer, open_devices
from tests.support import TINY, TRAIN

pytestmark = pytest.mark.usefixtures("untraced")

CAREFUL = RECIPES["careful"]


def agreeing_with(examples):
    """A teacher that is sure of each example's own answer."""
    edges = [(x.starts[0], x.starts[0] + len(x.answers[0]) - 1) for x in examples]
    return SoftLabels(np.array(edges)[:, :, None], np.zeros((len(examples), 2, 1), np.float16))


def test_a_token_gathers_the_chances_of_the_teachers_pieces():
    offsets = np.array([[[4, 9], [10, 12], [0, 3]]] * 2)  # the last is padding
    characters = np.array([[[4, 7, 10, 1, 11]] * 2] * 2)
    logits = 2 * np.log([[[1, 2, 5, 100, 1]] * 2] * 2)
    logits[:, :, -1] = -np.inf
    shown = np.array([[True, True, False], [False] * 3])
    chances = SoftLabels(characters, logits).chances(np.arange(2), offsets, shown)
    np.testing.assert_allclose(chances, [[[3 / 8, 5 / 8, 0]] * 2, np.zeros((2, 3))])


def test_the_loss_is_the_divergence_of_the_softened_scores():
    ours, teachers = np.random.default_rng(0).normal(0, 3, (2, 3, 2, 5)).astype(np.float32)
    ours[:, :, -1] = teachers[:, :, -1] = -1e30  # padding
    p, q = (np.exp(x / 2) / np.exp(x / 2).sum(axis=2, keepdims=True) for x in (teachers, ours))
    expected = 4 * (p[..., :-1] * np.log(p[..., :-1] / q[..., :-1])).sum(axis=(1, 2))
    p[0] = expected[0] = 0  # an example with no label
    np.testing.assert_allclose(soft_loss(p, ours), expected, rtol=1e-4)


def test_labels_follow_their_example_into_any_window_and_case_but_no_negative():
    examples = read_examples(TRAIN)
    settings = CAREFUL.changed({"train_passage_tokens": 30, "vary_case": 0.5})
    usable = TrainingSet(Corpus.of(examples, PATTERN), settings, examples, agreeing_with(examples))
    usable.add_negatives()
    indices = np.arange(len(usable.rows))
    inputs, targets = usable.batch(usable.batcher(Vocabulary()), indices, Draws(0, 0, indices))
    assert (targets < 0).any()
    np.testing.assert_array_equal(
        inputs["soft_labels"], targets[:, :, None] == np.arange(inputs["passage"].shape[1])
    )


def test_a_teacher_changes_a_step_and_the_runs_data(vector_file):
    text = "Ann met Bob in Oslo."
    examples = [Example(str(n), f"Who met Bob {n}?", text, ["Ann"], [0]) for n in range(4)]
    settings = CAREFUL.changed(TINY | {"steps": 1})
    tasks = [
        make_task(examples, None, vector_file, settings, soft_labels=labels)
        for labels in (None, agreeing_with(examples))
    ]
    alone, taught = (
        float(next(Trainer(task, settings, open_devices(settings)).losses(range(1))))
        for task in tasks
    )
    assert taught > alone + 1
    assert tasks[1].data.keys() - tasks[0].data.keys() == {"soft labels"}
