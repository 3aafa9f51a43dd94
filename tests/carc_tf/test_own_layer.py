"""The manual's page, run as it stands, but on a tiny model."""

import json
import re
import shlex

import keras
import numpy as np
import pytest

import carc_tf
from experiments import __main__ as experiments
from reader_cli import carc
from reader_core.training.weights import named_weights
from tests.support import DATA, PLAIN, ROOT, invoke, make_carc, sets

pytestmark = pytest.mark.usefixtures("untraced")

PAGE = (ROOT / "docs" / "own-layer.md").read_text()


def test_a_layer_is_trained_saved_loaded_and_a_row_of_its_own_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, commands = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "sharp.py").write_text(code)
    (tmp_path / "data").symlink_to(DATA)
    (initial := make_carc(**PLAIN)).save("tiny.keras")
    train, ask, _ = map(
        shlex.split, commands.replace("\\\n", "").replace("bundled", "tiny.keras").splitlines()
    )

    assert "start afresh: filter/sharpness\n" in invoke(carc.main, *train[1:], "--steps=2").stderr
    tuned = keras.saving.load_model("runs/sharp/model.keras")
    (answer,) = json.loads(invoke(carc.main, *ask[1:], "--json").stdout)
    own, before = (each.answer("Who met Bob?", "Ann met Bob.") for each in (tuned, initial))
    assert answer["score"] == pytest.approx(own.score, 1e-5) != before.score
    assert tuned.filter.sharpness.numpy() != 1
    np.testing.assert_allclose(tuned.pointer.pool_vector, initial.pointer.pool_vector, atol=0.01)

    options = "--budget=smoke", "--steps=1", "--cell=2", *sets(PLAIN)
    assert re.search(
        r"\| sharp \| \d", invoke(experiments.main, "carc", "sharp.py", *options).stdout
    )
    assert json.loads(next(tmp_path.glob("runs/filters-*/sweep.json")).read_text())["declared"]

    monkeypatch.delitem(keras.saving.get_custom_objects(), "mine>SharpFilter")
    assert "| sharp |" in invoke(experiments.main, "report").stdout
    with pytest.raises(carc_tf.InputError, match="import its file first"):
        carc_tf.load("runs/sharp")


def test_a_weights_name_is_the_same_in_every_model_that_has_it(tiny_carc):
    names, other = named_weights(tiny_carc), named_weights(make_carc(attention="bidaf", **PLAIN))
    assert len(names) == len(tiny_carc.weights)
    assert {"encoder/stack/0/forward_gru/cell/kernel", "pointer/state_query/kernel"} < set(names)
    assert set(other) - set(names) == {"attention/similarity"}
