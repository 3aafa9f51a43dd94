"""What `make check-gpu` compares, with the CPU on both sides."""

import keras
import numpy as np
import pytest

from carc_tf.layers import embedding
from experiments import agreement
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
