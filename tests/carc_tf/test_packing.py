import numpy as np
import pytest

import carc_reader
import carc_tf
from carc_tf.packing import pack, unpack
from reader_core.text.vectors import Vectors
from tests.support import DEV, make_carc, sample_vectors

pytestmark = pytest.mark.usefixtures("untraced")


def lender_of(sign=1):
    """With every other word, in another order."""
    words, table = sample_vectors()
    return carc_tf.CARC.with_vectors(make_carc().settings, Vectors(words[::-2], sign * table[::-2]))


def test_a_packed_model_has_its_own_weights_and_vectors_again(tmp_path):
    model, lender = make_carc("paper"), lender_of()
    pack(model, lender, tmp_path / "packed.npz")
    unpack(tmp_path / "packed.npz", lender).save(tmp_path / "again.keras")
    again = carc_tf.load(tmp_path / "again.keras")
    rows = again.vocabulary.ids(model.vocabulary.words, exact=True) - 1
    assert np.allclose(again.embedding.get_vectors()[rows], sample_vectors().table, atol=0.02)
    for name, weight in model.learnt_weights().items():
        assert np.allclose(again.learnt_weights()[name].numpy(), weight.numpy(), atol=1e-3)


def test_other_vectors_are_not_borrowed(tmp_path):
    with pytest.raises(carc_tf.InputError, match="other word vectors"):
        pack(make_carc("paper"), lender_of(sign=-1), tmp_path / "packed.npz")


def test_the_papers_model_answers():
    model, dev = carc_tf.load("paper"), carc_tf.read_examples(DEV)
    assert (model.settings.keep_prob, model.settings.token_features) == (0.6, False)
    assert carc_tf.score(dev, [each.answer for each in model.answer_all(dev)])["f1"] > 80


def test_a_run_of_ones_own_keeps_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    (own := make_carc()).save(tmp_path / "paper" / "model.keras")
    assert carc_tf.load("paper").settings == own.settings


def test_the_reader_of_exports_says_how_to_get_the_papers_model():
    with pytest.raises(carc_tf.InputError, match="carc export --model paper"):
        carc_reader.load("paper")
