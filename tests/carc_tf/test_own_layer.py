"""The manual's page, run as it stands, but on a tiny model."""

import json
import re
import shlex

import keras
import numpy as np
import pytest

import carc_tf
from experiments import Claim, Experiment, Row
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


@keras.saving.register_keras_serializable(package="tests")
class Scaled(carc_tf.layers.Filter):
    def __init__(self, factor=1.0, **kwargs):
        super().__init__(**kwargs)
        self.factor = factor


@pytest.mark.parametrize(
    ("layer", "arguments", "message"),
    [
        ("tests>Scaled", {"filter_layer": {"rate": 1}}, "refuses its layer_arguments"),
        ("", {"filter_layer": {"factor": 2}}, "names no layer"),
        ("tests>Scaled", {"factor": 2}, "must give an object to one of"),
        ("tests>Scaled", "factor=2", "must be a JSON object"),
    ],
)
def test_arguments_that_no_layer_takes_are_refused(layer, arguments, message):
    with pytest.raises(carc_tf.InputError, match=message):
        make_carc(filter_layer=layer, layer_arguments=arguments)


def test_rows_give_one_class_its_arguments_and_start_from_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (initial := make_carc(**PLAIN)).save("tiny.keras")
    table = """
from experiments import Claim, Experiment, Row
EXPERIMENT = Experiment("scales", "Scales", claims=[Claim("More helps", "3", ["2"])], rows=[
    Row(str(n), {"filter_layer": "tests>Scaled", "layer_arguments": {"filter_layer": given}})
    for n, given in [(2, {"factor": 2}), (3, {"factor": 3})]
])
"""
    (tmp_path / "scales.py").write_text(table)
    command = "carc", "scales.py", "--budget=smoke", "--steps=1", "--init=tiny.keras"
    invoke(experiments.main, *command, "--cell=1", "--note=Mine")
    report = invoke(experiments.main, *command).stdout
    assert "Fine-tuned: 2 from tiny.keras; 3 from" in report and "Note: Mine" in report
    assert "| More helps | too short" in report and "earlier recipe" not in report
    for factor in (2, 3):
        model = carc_tf.load(f"runs/scales-smoke-1/{factor}")
        assert model.filter.factor == factor and model.vocabulary.words == initial.vocabulary.words
        np.testing.assert_allclose(
            model.pointer.pool_vector, initial.pointer.pool_vector, atol=0.01
        )

    for edit, is_marked in [("# a comment", False), ("OTHER = 1", True)]:
        (tmp_path / "scales.py").write_text(table + edit)
        marked = "scales.py has changed since these models were trained:** 2, 3."
        assert (marked in invoke(experiments.main, "report").stdout) == is_marked


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (Claim("", "a", ["c"]), "no row 'c'"),
        (Claim("", "a", "b"), "must be a list"),
        (Claim("", "a", ["b"], "f1"), "no measure 'f1'"),
    ],
)
def test_a_claim_that_could_not_be_judged_is_refused_before_training(claim, message):
    with pytest.raises(carc_tf.InputError, match=message):
        Experiment("mine", "", [Row("a"), Row("b")], [claim]).check()
