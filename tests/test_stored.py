"""Run folders as each format version wrote them. They are never made again."""

import json
import shutil

import pytest

import asreader_tf
import carc_tf
from tests.support import ROOT

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: path.name)
def test_a_stored_run_opens_whole(folder, tmp_path):
    library = {"carc": carc_tf, "asreader": asreader_tf}[folder.name]
    expected = json.loads((folder / "expected.json").read_text())
    run = shutil.copytree(folder, tmp_path / "run")
    files = {role: folder.parent / name for role, name in expected["files"].items()}
    resumed = library.train(out=run, **files, **expected["arguments"])
    assert resumed.history == [json.loads(line) for line in (folder / "history.jsonl").open()]
    for model in (library.load(folder), resumed.model):
        found = model.answer(*expected["asked"])
        assert (found.answer, found.score) == (
            expected["answer"],
            pytest.approx(expected["score"], 1e-4),
        )
