"""The loop, on a linear model that is quick to trace."""

import dataclasses
import errno

import keras
import numpy as np
import pytest
import tensorflow as tf

from carc_tf.settings import Settings
from reader_core.errors import DivergedError, InputError
from reader_core.files import hdf5
from reader_core.layers.dropout import SequenceDropout
from reader_core.training import loop
from reader_core.training.model import ReaderModel
from reader_core.training.run_folder import RunFolder
from reader_core.training.trainer import Task, Trainer, open_devices
from tests.support import checkpoint_arrays, losses

POINTS = np.random.default_rng(0).normal(size=(23, 1, 5)).astype(np.float32)
SETTINGS = Settings(
    weight_decay=0,
    average_weights=0,
    steps=12,
    batch_size=5,
    learning_rate=0.05,
    checkpoint_every=3,
    checkpoint_seconds=0,
)


@keras.saving.register_keras_serializable(package="tests")
class Linear(ReaderModel):
    settings_class = Settings
    target_shape = (None, 1)
    own_loss = staticmethod(keras.losses.mean_squared_error)
    batch_specs = property(lambda self: {"points": keras.InputSpec("float32", (None, 1, 5))})

    def __init__(self, settings, vocabulary_size=0, **kwargs):
        super().__init__(settings, vocabulary_size, **kwargs)
        self.dropout = SequenceDropout(1.0 if settings.seed else 0.7)
        self.dense = keras.layers.Dense(1, dtype="float32")
        self.finish()

    def call(self, inputs, training=False):
        return self.dense(self.dropout(inputs["points"], training=training))[:, 0]


def make_batch(indices, random):
    return {"points": POINTS[indices]}, (3 * POINTS[indices, :, 0]).astype(np.int32)


def train(folder, changes=None, **task_changes):
    settings = SETTINGS.changed(changes or {})
    task = Task(
        lambda: Linear(settings),
        np.ones(23),
        make_batch,
        lambda _: {"f1": 1.0},
        "f1",
        {"data": "a"},
    )
    task = dataclasses.replace(task, **task_changes)
    return loop.train(task, settings, RunFolder(folder), open_devices(settings))


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_more_steps_go_on_exactly_as_an_unbroken_run(tmp_path, precision):
    train(tmp_path / "whole", {"precision": precision})
    for steps in (6, 12, 12):
        train(tmp_path / "parts", {"steps": steps, "precision": precision})
    np.testing.assert_equal(*(checkpoint_arrays(tmp_path / name) for name in ("whole", "parts")))
    assert losses(tmp_path / "whole") == losses(tmp_path / "parts")
    assert (tmp_path / "parts" / "curves.png").stat().st_size > 0


def test_the_rate_is_halved_after_three_checks_with_no_new_low_even_across_a_resume(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("reader_core.training.halving.CHECK_EVERY", 1)
    dev_losses = [5, 4, 6, 6, 7, 6.5, 8, 8, 8, 9, 9, 1]  # 6.5 beats the 7 that it was halved at

    def rates(name, budgets):
        given, found = iter(dev_losses), []
        for steps in budgets:
            changes = {"schedule": "halving", "steps": steps}
            train(tmp_path / name, changes, evaluate=lambda _: {"f1": 1, "loss": next(given)})
            found.append(checkpoint_arrays(tmp_path / name)["optimizer/learning_rate"])
        return found

    assert rates("parts", [4, 5, 6, 8, 12]) == pytest.approx([0.05, 0.05, 0.025, 0.025, 0.0125])
    rates("whole", [12])
    assert losses(tmp_path / "whole") == losses(tmp_path / "parts")
    used = [line["learning_rate"] for line in RunFolder(tmp_path / "whole").read_history()]
    assert used == [0.05] * 5 + [0.025] * 4 + [0.0125] * 3


def test_the_history_gives_a_cosines_rates(tmp_path):
    rates = [line["learning_rate"] for line in train(tmp_path, {"schedule": "cosine"}).history]
    assert rates == pytest.approx(0.025 * (1 + np.cos(np.pi * np.array([2, 5, 8, 11]) / 12)), 1e-4)


@pytest.mark.parametrize("optimizer", ["adam", "adadelta"])
def test_a_short_runs_average_has_forgotten_its_start(tmp_path, optimizer):
    changes = {"steps": 40, "optimizer": optimizer, "checkpoint_every": 40}
    last = train(tmp_path / "last", changes).model.dense.kernel.numpy()
    averaged = train(tmp_path / "mean", changes | {"average_weights": 0.999}).model.dense.kernel
    start = Linear.load(tmp_path / "mean" / "start.keras").dense.kernel.numpy()
    assert 0 < np.linalg.norm(averaged.numpy() - last) < 0.2 * np.linalg.norm(start - last)


@pytest.mark.parametrize(("start", "worse"), [(3.0, True), (2.0, False)])
def test_fine_tuning_scores_its_start_and_says_if_it_was_better(tmp_path, caplog, start, worse):
    scores = iter([start, 2.0, 1.0])
    for steps in (6, 12):
        caplog.clear()
        task = {"evaluate": lambda _: {"f1": next(scores)}, "fine_tunes": True}
        assert train(tmp_path, {"steps": steps}, **task).history[0]["start"] == {"f1": start}
        assert ("was 3.00 at the start, and 2.00 at best" in caplog.text) == worse


def test_a_layers_regulariser_counts_once_however_the_batch_is_cut(tmp_path):
    def regularised():
        model = Linear(SETTINGS.changed({"seed": 1}))
        model.dense.bias.regularizer = lambda bias: 7 + 0 * keras.ops.sum(bias)
        return model

    train(tmp_path / "plain", {"seed": 1, "precision": "float32"})
    changes = {"seed": 1, "precision": "float32", "accumulate": 2}
    train(tmp_path / "more", changes, make_model=regularised)
    assert np.subtract(losses(tmp_path / "more"), losses(tmp_path / "plain")) == pytest.approx(7)


def test_accumulating_learns_what_the_whole_batch_does(tmp_path):
    for parts in (1, 4):  # the epoch's last batch has three examples, so one part is idle
        train(tmp_path / str(parts), {"clip_norm": 0.1, "accumulate": parts})
    np.testing.assert_allclose(losses(tmp_path / "4"), losses(tmp_path / "1"), rtol=1e-5)


@pytest.mark.parametrize(
    ("changes", "task_changes", "message"),
    [
        ({"learning_rate": 1}, {}, "learning_rate was 0.05 and is now 1.0"),
        ({}, {"data": {"data": "b"}}, "other data"),
        ({"steps": 20}, {}, "a cosine schedule can't be stretched"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(tmp_path, changes, task_changes, message):
    train(tmp_path, {"schedule": "cosine"})
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    with pytest.raises(InputError, match=message):
        train(tmp_path, {"schedule": "cosine"} | changes, **task_changes)
    assert before == {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}


def test_a_folder_takes_one_run_at_a_time_and_no_strangers_model(tmp_path):
    with RunFolder(tmp_path / "a").claimed(SETTINGS, {}), pytest.raises(InputError, match="in use"):
        train(tmp_path / "a")
    (tmp_path / "model.keras").write_text("precious")
    with pytest.raises(InputError, match="holds a model"):
        train(tmp_path)


def test_a_loss_that_turns_nan_keeps_the_last_good_checkpoint(tmp_path):
    train(tmp_path, {"steps": 6})
    good = checkpoint_arrays(tmp_path)

    def poisoned(indices, _):
        return {"points": POINTS[indices] * np.nan}, np.zeros((len(indices), 1), np.int32)

    with pytest.raises(DivergedError, match="step 7"):
        train(tmp_path, make_batch=poisoned)
    np.testing.assert_equal(checkpoint_arrays(tmp_path), good)


def test_a_full_disk_keeps_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def write_nothing(draft, content):
        draft.error = OSError(errno.ENOSPC, "No space left on device")
        return len(content)

    train(tmp_path, {"steps": 6})
    good = checkpoint_arrays(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(hdf5.Draft, "write", write_nothing)
        with pytest.raises(OSError, match="No space"):
            train(tmp_path)
    np.testing.assert_equal(checkpoint_arrays(tmp_path), good)
    assert [line["step"] for line in train(tmp_path).history] == [3, 6, 9, 12]


def test_the_best_model_is_kept_and_patience_stops_the_run_for_good(tmp_path):
    scores, weights = iter([1.0, 3.0, 2.0, 2.5]), []

    def evaluate(model):
        weights.append(model.get_weights())
        return {"f1": next(scores)}

    for _ in range(2):
        run = train(tmp_path, {"evaluate_every": 2, "patience": 2}, evaluate=evaluate)
        assert (run.best["step"], run.history[-1]["step"]) == (4, 8)
    np.testing.assert_equal(Linear.load(tmp_path).get_weights(), weights[1])


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (tf.errors.ResourceExhaustedError, "OOM"),
        (tf.errors.InternalError, "Failed to call DoRnnForward with model config"),
    ],
)
def test_running_out_of_memory_names_the_setting(tmp_path, monkeypatch, kind, text):
    def exhausted(*_):
        raise kind(None, None, text)

    monkeypatch.setattr(Trainer, "losses", exhausted)
    with pytest.raises(InputError, match="--set accumulate=2"):
        train(tmp_path)


@pytest.mark.parametrize(("seconds", "expected"), [(0, [3, 6, 9, 12]), (3600, [3, 12])])
def test_checkpoints_keep_their_distance_in_time(tmp_path, monkeypatch, seconds, expected):
    saved = []
    monkeypatch.setattr(
        "reader_core.training.checkpoint.save", lambda *state: saved.append(state[-1][-1])
    )
    train(tmp_path, {"checkpoint_seconds": seconds})
    assert [line["step"] for line in saved] == expected and len(losses(tmp_path)) == 4


def test_tensorboard_shows_each_step_of_a_resumed_run_once(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train(tmp_path, {"steps": 6, "tensorboard": True})
    train(tmp_path, {"tensorboard": True})
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    shown = [float(tf.make_ndarray(each.tensor_proto)) for each in logs.Tensors("train/loss")]
    assert shown == pytest.approx(losses(tmp_path))
    assert [each.step for each in logs.Tensors("dev/f1")] == [6, 12]


@pytest.mark.parametrize(("scores", "said"), [([1, 2, 2], "again"), ([2, 1, 1], "is lost")])
def test_a_finished_runs_cut_model_is_made_again(tmp_path, caplog, scores, said):
    caplog.set_level("INFO")
    scores = iter(scores)
    for cut in (True, False):
        run = train(tmp_path, {"evaluate_every": 6}, evaluate=lambda _: {"f1": next(scores)})
        if cut:
            (tmp_path / "model.keras").write_bytes(b"PK")
    saved = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(saved.dense.kernel, run.model.dense.kernel)
    assert run.best["step"] == 12 and said in caplog.text


def test_a_run_whose_checkpoint_is_deleted_keeps_its_model_and_history(tmp_path):
    finished = train(tmp_path)
    (tmp_path / "checkpoint.h5").unlink()
    kept = {name: (tmp_path / name).read_bytes() for name in ("model.keras", "history.jsonl")}
    assert train(tmp_path).best == finished.best
    with pytest.raises(InputError, match="has a model but no checkpoint"):
        train(tmp_path, {"steps": 20})
    assert kept == {name: (tmp_path / name).read_bytes() for name in kept}


def test_a_run_that_dies_in_its_first_evaluation_goes_on(tmp_path, monkeypatch):
    changes = {"evaluate_every": 2, "checkpoint_every": 50}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("reader_core.training.keeper.draw_curves", lambda *_: 1 / 0)
        train(tmp_path, changes)
    assert [line["step"] for line in train(tmp_path, changes).history if "dev" in line][:2] == [
        2,
        4,
    ]


def test_a_cut_history_is_read_from_the_checkpoint_or_named(tmp_path, caplog):
    history, folder = train(tmp_path).history, RunFolder(tmp_path)
    folder.history.write_bytes(folder.history.read_bytes()[:-20])
    assert folder.read_history() == history and str(folder.history) in caplog.text
    folder.checkpoint.unlink()
    with pytest.raises(InputError, match=r"history\.jsonl is damaged"):
        folder.read_history()


def test_training_stops_when_every_step_overflows(tmp_path, monkeypatch):
    scaler = keras.optimizers.LossScaleOptimizer
    monkeypatch.setattr(scaler, "check_finite", lambda *_: tf.constant(False))
    with pytest.raises(DivergedError, match="no step has been taken since step 0"):
        train(tmp_path, {"precision": "float16", "steps": 40})
