import json
import shutil

import pytest

import carc_tf
from carc_tf import Example, InputError, bundled_model, former_bundled
from carc_tf.training import make_task
from reader_core.text.vectors import Vectors
from reader_core.training import checkpoint
from tests.support import PLAIN, losses, make_carc, sample_vectors

pytestmark = pytest.mark.usefixtures("untraced")

SMALL = PLAIN | {"word_chars": 3}
EXAMPLES = [Example(str(n), "Which?", f"the {n}", [str(n)]) for n in range(4)]


def test_todays_bundled_model_is_the_last_that_is_listed():
    """When it fails, add the new digests, and keep the old ones."""
    model = carc_tf.load()
    data = make_task(EXAMPLES, EXAMPLES, None, model.settings, model).data
    assert former_bundled.RELEASED[-1].items() <= data.items()


@pytest.mark.parametrize(("init", "has_model"), [("bundled", True), (None, False)])
def test_a_run_goes_on_after_the_bundled_model_is_replaced(init, has_model, tmp_path, monkeypatch):
    def train(out, examples=EXAMPLES):
        settings = SMALL | {"checkpoint_every": 1, "checkpoint_seconds": 0}
        settings |= {"evaluate_every": 1 if has_model else 2}
        return carc_tf.train(examples, tmp_path / out, steps=2, settings=settings, init=init)

    def save_and_copy(path, model, optimizer, history):
        save(path, model, optimizer, history)
        if len(history) == 1:
            shutil.copytree(path.parent, tmp_path / "cut")

    save = checkpoint.save
    monkeypatch.setattr(checkpoint, "save", save_and_copy)
    monkeypatch.setattr("reader_core.training.loop.draw_curves", lambda *_: None)
    monkeypatch.setattr(bundled_model, "BUNDLED", tmp_path / "bundled.keras")
    make_carc(**SMALL).save(bundled_model.BUNDLED)
    train("whole")
    assert (tmp_path / "cut" / "model.keras").exists() == has_model

    vectors, settings = sample_vectors(), make_carc("careful", units=5).settings
    reordered = Vectors(vectors.words[::-1], vectors.table[::-1])
    carc_tf.CARC.with_vectors(settings, reordered).save(bundled_model.BUNDLED)
    stored = json.loads((tmp_path / "whole" / "settings.json").read_text())["data"]
    former = {part: stored.get(part) or "" for part in former_bundled.RELEASED[-1]}
    monkeypatch.setattr(former_bundled, "RELEASED", (former, *former_bundled.RELEASED))

    with pytest.raises(InputError, match="other training data"):
        train("cut", EXAMPLES[1:])
    assert train("cut").model.settings.units == SMALL["units"]
    assert losses(tmp_path / "cut") == pytest.approx(losses(tmp_path / "whole"), 1e-5)
    assert json.loads((tmp_path / "cut" / "settings.json").read_text())["data"] == stored
