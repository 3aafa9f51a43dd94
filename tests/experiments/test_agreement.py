"""What `make check-gpu` compares, with the CPU on both sides."""

import keras
import numpy as np
import pytest

from carc_tf import RECIPES
from carc_tf.layers import embedding
from experiments import agreement
from experiments.__main__ import _check_any_card
from reader_core.errors import InputError
from reader_core.layers import hardware
from tests.support import PLAIN

pytestmark = pytest.mark.usefixtures("untraced")


@pytest.fixture(scope="module")
def sound():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("reader_core.training.backends.on_tensorflow._traced", lambda f, **_: f)
        return agreement.take_steps(2, PLAIN)


def test_a_sound_machine_passes_however_it_cuts_the_batch(sound, tmp_path):
    sound.save(tmp_path / "steps.npz")
    stored = agreement.Steps.load(tmp_path / "steps.npz")
    assert agreement.require_agreement(stored, PLAIN | {"accumulate": 2}).taken == 2


def test_one_wrong_gradient_fails_though_the_losses_agree(sound, monkeypatch):
    look_up = embedding.Embedding.call

    def with_half_the_gradient(layer, ids):
        vectors = look_up(layer, ids)
        return (vectors + keras.ops.stop_gradient(vectors)) / 2

    monkeypatch.setattr(embedding.Embedding, "call", with_half_the_gradient)
    with pytest.raises(InputError, match=r"float32: 1 of \d+ gradients .* embedding/characters"):
        agreement.require_agreement(sound, PLAIN)


def test_other_losses_skipped_steps_and_a_missed_cudnn_fail(sound, monkeypatch):
    monkeypatch.setattr(hardware, "missed_cudnn", {"float32"})
    faulty = sound._replace(losses=sound.losses * [1, np.nan], taken=0)
    monkeypatch.setattr(agreement, "take_steps", lambda *_: faulty)
    with pytest.raises(InputError, match=r"0 steps taken.*loss at step 2 is nan.*reach cuDNN"):
        agreement.require_agreement(sound, PLAIN)


def test_a_full_target_checks_a_card_on_its_own_devices_before_it_trains(sound, monkeypatch):
    devices, given = object(), []

    def take_no_steps(count, changes, devices):
        given.append((changes["accumulate"], devices))
        return sound._replace(taken=0)

    monkeypatch.setattr(hardware, "gpus", lambda: [hardware.Gpu("faulty card", (6, 1))])
    monkeypatch.setattr(agreement, "steps_on_cpu", lambda count: sound)
    monkeypatch.setattr(agreement, "take_steps", take_no_steps)
    with pytest.raises(InputError, match="the faulty card does not train as the CPU does"):
        _check_any_card(RECIPES["paper"].changed({"accumulate": 2}), devices)
    assert given == [(2, devices)]
