"""Run folders as each format version wrote them. They are never made again.

`later-losses.json` has the losses of five more steps, which a release of that format took with no
dropout.
"""

import json
import shutil

import keras
import numpy as np
import pytest

import asreader_tf
import carc_reader
import carc_tf
from reader_core.layers.dropout import SequenceDropout
from reader_core.text.plan import Draws
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("untraced")

STORED = ROOT / "tests" / "stored"


def one_for_the_whole_batch(draws):
    """The generator that augmented a batch when the later losses were taken."""
    return [np.random.default_rng([draws.seed, draws.step, 0, 1])] * len(draws.places)


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: path.name)
def test_a_stored_run_opens_whole_and_goes_on_as_it_would_have(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(SequenceDropout, "scales", lambda _, *shape: keras.ops.ones(shape))
    monkeypatch.setattr(Draws, "of_examples", one_for_the_whole_batch)
    monkeypatch.setattr("reader_core.training.trainer.usable_cores", lambda: 1)
    library = asreader_tf if folder.name.startswith("asreader") else carc_tf
    expected = json.loads((folder / "expected.json").read_text())
    for reader in (library.load(folder), *map(carc_reader.load, folder.glob("*.onnx"))):
        found = reader.answer(*expected["asked"])
        assert found.answer == expected["answer"]
        assert found.score == pytest.approx(expected["score"], 1e-4)

    run = shutil.copytree(folder, tmp_path / "run")
    record = json.loads((run / "settings.json").read_text())
    record["settings"]["steps"] = 8  # by hand, since a cosine schedule would refuse it
    (run / "settings.json").write_text(json.dumps(record))
    changes = {x: record["settings"][x] for x in record.get("request", {}).get("changes", ())}
    changes |= {"steps": 8, "checkpoint_every": 1, "precision": "float32"}
    files = {role: folder.parent / name for role, name in expected["files"].items()}
    recipe = expected["arguments"].get("recipe", "fast")
    history = library.train(out=run, **files, recipe=recipe, settings=changes).history
    assert history[:-5] == list(
        map(json.loads, (folder / "history.jsonl").read_text().splitlines())
    )
    later = json.loads((folder / "later-losses.json").read_text())
    assert [line["loss"] for line in history[-5:]] == pytest.approx(later, 1e-5)


def test_an_old_folder_refuses_the_new_reading_when_that_is_asked_for(tmp_path):
    folder = STORED / "format-1" / "carc-paper"
    expected = json.loads((folder / "expected.json").read_text())
    expected["arguments"]["settings"]["affinity"] = "plain"
    files = {role: folder.parent / name for role, name in expected["files"].items()}
    with pytest.raises(carc_tf.InputError, match="affinity was projected and is now plain"):
        carc_tf.train(
            out=shutil.copytree(folder, tmp_path / "run"), **files, **expected["arguments"]
        )
