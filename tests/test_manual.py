"""The notebook and the page on looking inside a model, run as they stand."""

import json
import re

import keras
import matplotlib
import numpy as np
import pytest

from tests.support import DATA, ROOT

pytestmark = pytest.mark.usefixtures("untraced")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs code in the docs folder of a clone that has only the samples, and gives its names."""
    (tmp_path / "data").symlink_to(DATA)
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path / "docs")
    matplotlib.use("agg")

    def names_of(blocks):
        exec("\n".join(blocks), names := {})
        return names

    return names_of


@pytest.mark.slow
def test_the_notebook(run):
    cells = json.loads((ROOT / "docs" / "tour.ipynb").read_text())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in code)
    names = run("".join(cell["source"]) for cell in code)
    assert "Maren Holt" in names["found"].answer
    assert names["attention"].shape[1:] == (len(names["passage_tokens"]), 5)
    overall = names["overall"]
    assert overall.questions == 30 and min(overall.a["f1"], overall.b["f1"]) > 70
    assert names["comparison"].overall.difference["f1"].low > 0


def test_the_page_on_looking_inside(run, monkeypatch):
    drawn = []  # drawing needs Graphviz
    monkeypatch.setattr(keras.utils, "plot_model", lambda model, *_, **__: drawn.append(model))
    page = (ROOT / "docs" / "inside.md").read_text()
    names = run(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    assert drawn == [names["model"].backbone]
    tokens, attention = names["tokens"], np.array(names["attention"][0])
    summed = names["cloze"](names["inputs"])[0]
    assert attention[np.equal(tokens, "Ann")].sum() == pytest.approx(float(summed[0]), abs=1e-6)
    assert attention.all()
