"""Edited code trains afresh, refactored code does not, and nothing is lost either way."""

import dataclasses

import keras
import pytest
from keras import ops

import carc_tf.settings
from carc_tf import layers
from experiments.sweeps import fingerprints, folders, records
from experiments.sweeps.cells import Cell
from experiments.sweeps.revisions import of_todays_code
from experiments.sweeps.runner import run_cells
from reader_core.training.trainer import open_devices
from tests.experiments.test_sweeps import LinearWorkload
from tests.reader_core.test_training import SETTINGS
from tests.support import PLAIN

OWN = carc_tf.settings.RECIPES["paper"].changed(PLAIN | {"filter_layer": "edits>Mine"})


class Mine(layers.Filter):
    rate, start, constraint = 0.1, "glorot_uniform", None

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.drop = keras.layers.Dropout(self.rate)

    def build(self, passage_shape):
        shape = passage_shape[2:]
        self.gain = self.add_weight(shape, self.start, constraint=self.constraint)
        self.shift = self.add_weight(shape, "random_normal")

    def call(self, passage, question, question_mask, training=False):
        passage = self.drop(self.adjusted(passage), training=training)
        return super().call(passage, question, question_mask)

    def adjusted(self, passage):
        return passage * self.gain + self.shift


class Refactored(Mine):
    def build(self, passage_shape):
        self.bias = self.add_weight(passage_shape[2:], keras.initializers.RandomNormal())
        self.scale = self.add_weight(passage_shape[2:], keras.initializers.GlorotUniform())

    def adjusted(self, passage):
        return self.bias + (3 * passage) * (self.scale / 3)


def only_the_first_300(self, passage):
    near = ops.cast(ops.arange(ops.shape(passage)[1]) < 300, passage.dtype)
    return passage * self.gain + self.shift * near[:, None]


def at_most_100(self, passage):
    return passage * self.gain + self.shift * ops.ones((100, 1))[: ops.shape(passage)[1]]


EDITS = {
    "dropout": {"rate": 0.12},
    "initialiser": {"start": "glorot_normal"},
    "constraint": {"constraint": keras.constraints.NonNeg()},
    "gradient": {"adjusted": lambda self, x: ops.stop_gradient(x) * self.gain + self.shift},
    "long passages": {"adjusted": only_the_first_300},
    "a limit on length": {"adjusted": at_most_100},
}


def fingerprint_with(layer):
    fingerprints._take.cache_clear()
    with keras.saving.custom_object_scope({"edits>Mine": layer}):
        return fingerprints.of(OWN)


@pytest.fixture(scope="module")
def original():
    return fingerprint_with(Mine)


@pytest.mark.parametrize("edit", EDITS)
def test_a_fingerprint_sees_an_edit_that_short_outputs_do_not_show(edit, original):
    edited = fingerprint_with(type("Mine", (Mine,), EDITS[edit]))
    assert edited["outputs"] == original["outputs"] and not fingerprints.agree(edited, original)


def test_a_fingerprint_follows_what_is_computed_and_not_how(original):
    assert fingerprints.agree(fingerprint_with(Refactored), original)


@pytest.fixture
def table(tmp_path, monkeypatch, untraced):
    """Runs a table under some code. Returns its folder's name, and the batches that it took."""
    monkeypatch.setattr("reader_core.training.keeper.draw_curves", lambda *_: None)

    def run(code, steps=4, seeds=(0,), data="linear", place="torch on a CPU", labels=("row",)):
        fingerprint = {"outputs": [0], "trials": {place: [code]}}
        monkeypatch.setattr(fingerprints, "of", lambda _: fingerprint)
        workload = LinearWorkload()
        workload.identity = data
        cells = [
            Cell(label, SETTINGS.changed({"steps": steps, "seed": seed}), workload)
            for seed in seeds
            for label in labels
        ]
        cells = [of_todays_code(cell, tmp_path) for cell in cells]
        given = {"budget": "smoke", "steps": None, "settings": {}, "note": "", "runs": tmp_path}
        folder = folders.declare("mine", "paper", cells, given)
        run_cells(cells, tmp_path, open_devices(SETTINGS))
        folders.copy_kept_files(cells, tmp_path, folder)
        return folder.name, workload.batches

    return run


def test_edited_code_neither_reuses_nor_resumes_a_cell_and_undoing_it_does_both(table):
    assert table(code=1) == ("mine-smoke", 4)
    assert table(code=1.0004) == ("mine-smoke", 0)
    assert table(code=2) == ("mine-smoke-v2", 4)
    assert table(code=3, steps=6)[1] == 6
    assert table(code=1) == ("mine-smoke", 0)
    assert table(code=2, steps=6)[1] == 2


def test_another_backend_reuses_a_cell_and_then_sees_its_own_edits(table):
    table(code=1)
    assert [table(code, place="tensorflow on a GPU")[1] for code in (7, 8, 7)] == [0, 4, 0]
    assert table(code=1)[1] == 0


@pytest.mark.parametrize(("outputs", "batches"), [([0], 0), ([1], 4)])
def test_a_record_with_only_outputs_is_judged_by_them(table, tmp_path, outputs, batches):
    cell = Cell("", dataclasses.replace(SETTINGS, steps=4), LinearWorkload())
    records.write(records.record_path(tmp_path, cell.name), {"fingerprint": {"outputs": outputs}})
    assert table(code=1)[1] == batches
    assert table(code=2)[1] == 4


def test_other_data_or_seeds_leave_the_earlier_table_as_it_was(table, tmp_path):
    def files():
        return {path: path.read_bytes() for path in (tmp_path / "mine-smoke").iterdir()}

    table(code=1)
    before = files()
    assert table(code=1, data="other") == ("mine-smoke-v2", 4)
    assert table(code=1, seeds=(0, 1)) == ("mine-smoke-v3", 4)
    assert table(code=1, data="other") == ("mine-smoke-v2", 0)
    assert files() == before and len(before) == 2


def test_every_row_keeps_a_model_of_its_own_inside_the_folder(table, tmp_path):
    labels = "+ filter", "- filter", "..", "/", "keep 0.6", "长" * 200
    folder = tmp_path / table(code=1, labels=labels)[0]
    assert len(list(folder.glob("*/model.keras"))) == len(labels)
    assert (folder / "keep-0.6").is_dir() and not (tmp_path / "model.keras").exists()
