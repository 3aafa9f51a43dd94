"""The fused BiGRU and the replayed step against Keras's own, on a card or on its stand-ins.

KERAS_BACKEND=torch python -m tests.card.checks
"""

import dataclasses
from unittest import mock

import keras
import numpy as np
import torch
from keras import ops

import carc_tf
from carc_tf.data.soft_labels import SoftLabels
from carc_tf.settings import RECIPES
from carc_tf.training import make_task
from reader_core.layers import hardware
from reader_core.layers.bigru import BiGRU
from reader_core.layers.card import gru, kernels
from reader_core.layers.dropout import SequenceDropout
from reader_core.layers.pieces import Attended
from reader_core.text.plan import Draws
from reader_core.training.backends import replays
from reader_core.training.trainer import Trainer, open_devices
from tests.card import stand_ins
from tests.support import TINY, TRAIN, sample_vectors

ON_CARD = hardware.runs_own_kernels()
STEPS = 4
SMALL = TINY | {"train_passage_tokens": 12, "long_examples": "window", "word_chars": 4, "steps": 20}


def check_kernel(units, sequences, rows, width, precision="float32"):
    keras.utils.set_random_seed(0)
    exact = BiGRU(units, sequences)
    with hardware.computing_in(precision):
        fused = BiGRU(units, sequences)
    for layer in (exact, fused):
        layer.build((None, None, 7))
    exact.set_weights(
        [each + np.random.normal(0, 0.05, each.shape) for each in exact.get_weights()]
    )
    fused.set_weights(exact.get_weights())
    shapes = (rows, width, 4), (rows, width, 2), (rows, 2, 3)
    inputs = [keras.random.normal(shape).requires_grad_() for shape in shapes]
    mask = ops.convert_to_tensor(np.arange(width) <= np.linspace(0, width - 1, rows)[:, None])

    scales = SequenceDropout(0.6).scales(2 * rows, 7).reshape(2, rows, 7) if sequences else None

    def outputs_and_gradients(layer, run):
        plain, *attended = (ops.cast(each, layer.compute_dtype) for each in inputs)
        outputs = run([plain, Attended(*attended, None)], mask, scales).float()
        sources = [*inputs, *(weight.value for weight in layer.weights)]
        return outputs, *torch.autograd.grad((3 * outputs).sin().sum(), sources)

    pairs = outputs_and_gradients(exact, exact.run_unmasked)
    pairs = zip(pairs, outputs_and_gradients(fused, fused.run_fused), strict=True)
    error = torch.stack([(a - b).norm() / a.norm() for a, b in pairs]).max().item()
    print(f"kernel, {units} units, {sequences=}, {precision}: off by {error:.1e}")
    with np.testing.assert_raises_regex(ValueError, "do not fit"):
        fused.run_fused(inputs[:1], mask)
    assert error < (1e-4 if precision == "float32" else 1e-2)


def trainer_of(recipe, changes):
    settings = RECIPES[recipe].changed(SMALL | {"precision": "float32"} | changes)
    examples, teacher = carc_tf.read_examples(TRAIN)[:15], None
    if recipe == "careful":
        shape, random = (len(examples), 2, 3), np.random.default_rng(0)
        teacher = SoftLabels(random.integers(200, size=shape), random.normal(size=shape))
    with mock.patch("carc_tf.training.choose_vectors", return_value=sample_vectors()):
        task = make_task(examples, examples, None, settings, soft_labels=teacher)
    return Trainer(task, settings, open_devices(settings))


def losses_of(trainer, steps, replayed=True):
    assert replays.suits(trainer.model) == ON_CARD
    with mock.patch.object(replays, "suits", return_value=replayed):
        losses = []
        for loss in trainer.losses(steps):
            losses.append(float(loss))
            if len(losses) == 2 and trainer.settings.schedule == "halving":
                trainer.optimizer.learning_rate = trainer.settings.learning_rate / 2
        return losses


def state_of(trainer):
    variables = trainer.model.trainable_weights + trainer.optimizer.variables
    return [variable.numpy().astype(float) for variable in variables]


def check_steps(recipe, **changes):
    """With dropout on, the replayed steps leave every variable as Keras's optimiser does."""
    keras_own, ours = (trainer_of(recipe, changes) for _ in range(2))
    rough = ours.precision == "float16"
    if rough:  # so that some steps overflow, and the scale grows after the others
        for each in (keras_own, ours):
            each.optimizer.dynamic_growth_steps = 1
            each.optimizer.dynamic_scale.assign(2.0**10)
            spoil_second_step(each)
    began = state_of(ours)
    expected = losses_of(keras_own, range(STEPS), replayed=False)
    np.testing.assert_allclose(losses_of(ours, range(STEPS)), expected, 1e-2 if rough else 1e-4)
    states = began, state_of(keras_own), state_of(ours)
    errors = [
        np.linalg.norm(got - wanted) / (np.linalg.norm(wanted - first) + 1e-6)
        for first, wanted, got in zip(*states, strict=True)
    ]
    print(f"steps, {recipe}, {changes}: off by {np.median(errors):.1e}, at most {max(errors):.1e}")
    assert np.median(errors) < (5e-2 if rough else 1e-3) and max(errors) < (1 if rough else 0.1)
    if rough:
        assert float(ours.optimizer.dynamic_scale) == 2.0**12
        assert int(ours.optimizer.iterations) == STEPS - 1


def spoil_second_step(trainer):
    make_batch, made = trainer.task.make_batch, []

    def spoilt(*arguments):
        inputs, targets = make_batch(*arguments)
        made.append(inputs)
        inputs["passage_features"] *= np.nan if len(made) == 2 else 1
        return inputs, targets

    trainer.task = dataclasses.replace(trainer.task, make_batch=spoilt)


def check_dropout():
    """Masks follow from the step alone, so a resumed run goes on as an unbroken one."""
    trainer = trainer_of("paper", {"learning_rate": 0, "self_attention": False})
    batch = trainer.task.make_batch(np.arange(6), Draws(0, 0, range(6)))
    trainer.task = dataclasses.replace(trainer.task, make_batch=lambda *_: batch)
    trainer.plan.batch = lambda step: np.arange(6)  # so only dropout tells the steps apart
    unbroken, resumed = losses_of(trainer, range(3)), losses_of(trainer, range(2, 3))
    print(f"dropout: {unbroken} and {resumed}")
    assert np.abs(np.diff(unbroken)).min() > 1e-4
    np.testing.assert_allclose(resumed, unbroken[2:], 1e-6)


def main():
    # What the kernels leave unwritten is then NaN.
    torch.use_deterministic_algorithms(not ON_CARD)
    if ON_CARD:
        torch.backends.cudnn.allow_tf32 = False
        for precision in ("float32", "float16"):
            for units, sequences in ((75, True), (100, False), (128, True), (16, False)):
                check_kernel(units, sequences, 300, 40, precision)
    else:
        kernels.launch, replays.Recorder = stand_ins.launch, stand_ins.Recorder
        gru._MOST_BLOCKS = 2  # fewer than the rows, so each takes several
        check_kernel(11, True, 5, 10)
        check_kernel(3, False, 5, 6)
    check_steps("careful", accumulate=2, average_weights=0.5, clip_norm=0.1)
    check_steps(
        "paper-literal",
        learning_rate=0.5,
        schedule="halving",
        attention="bidaf",
        self_attention=False,
    )
    check_steps("fast", precision="float16", self_attention=False)
    check_dropout()


if __name__ == "__main__":
    main()
