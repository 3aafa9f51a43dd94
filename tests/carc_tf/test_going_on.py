"""A run folder stands alone."""

import json
import shutil

import numpy as np
import pytest

import carc_tf
from carc_tf import Example, InputError, bundled_model
from carc_tf.settings import FINE_TUNING, RECIPES
from reader_core.text.vectors import Vectors
from tests.support import PLAIN, checkpoint_arrays, make_carc, sample_vectors

pytestmark = pytest.mark.usefixtures("untraced")

SMALL = PLAIN | {"word_chars": 3, "schedule": "constant"}
EXAMPLES = [Example(str(n), "Which?", f"the {n}", [str(n)]) for n in range(4)]


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr("reader_core.training.keeper.draw_curves", lambda *_: None)
    monkeypatch.setattr(bundled_model, "BUNDLED", tmp_path / "bundled.keras")
    make_carc(**SMALL).save(bundled_model.BUNDLED)
    return lambda out, steps, examples=EXAMPLES, settings=SMALL, **others: carc_tf.train(
        examples, tmp_path / out, steps=steps, settings=settings, **others
    )


@pytest.mark.parametrize(("init", "lost"), [("bundled", "start.keras"), (None, "model.keras")])
def test_a_run_goes_on_after_its_recipe_and_the_bundled_model_change(
    init, lost, train, tmp_path, monkeypatch
):
    train("whole", 2, init=init)
    train("cut", 1, init=init)
    (tmp_path / "cut" / lost).unlink()

    vectors, settings = sample_vectors(), make_carc("careful", units=5).settings
    reordered = Vectors(vectors.words[::-1], vectors.table[::-1])
    carc_tf.CARC.with_vectors(settings, reordered).save(bundled_model.BUNDLED)
    for recipes in (RECIPES, FINE_TUNING):
        later = recipes["fast"].changed({"affinity": "plain", "learning_rate": 0.1})
        monkeypatch.setitem(recipes, "fast", later)

    train("cut", 2, init=init)
    np.testing.assert_equal(*(checkpoint_arrays(tmp_path / name) for name in ("cut", "whole")))
    assert len({(tmp_path / name / "settings.json").read_text() for name in ("cut", "whole")}) == 1


def test_what_is_asked_for_otherwise_is_refused(train, tmp_path, vector_file):
    train("run", 1, settings=SMALL | {"seed": 1})
    for others, message in [
        ({"settings": SMALL}, "seed was 1 and is now 0"),
        ({"settings": SMALL | {"seed": 1, "keep_prob": 1}}, "keep_prob was 0.9"),
        ({"recipe": "paper"}, "the recipe was fast and is now paper"),
        ({"init": "bundled"}, "is now fast, fine-tuning"),
        ({"vectors": vector_file}, "other word vectors"),
        ({"examples": EXAMPLES[1:]}, "other training data"),
    ]:
        with pytest.raises(InputError, match=message):
            train("run", 2, **others)

    newer = shutil.copytree(tmp_path / "run", tmp_path / "newer")
    (newer / "settings.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="from a newer release"):
        train("newer", 2)


def test_too_few_dev_questions_to_calibrate_on_are_named(train, caplog):
    train("run", 1, settings=SMALL | {"no_answer": True}, dev=EXAMPLES)
    assert "keeps the calibration that it starts with" in caplog.text
    assert "there are 4" in caplog.text


@pytest.mark.parametrize("lost", [(), ("checkpoint.h5", "model.keras")])
def test_fine_tuning_goes_on_after_its_initial_model_has_moved(lost, train, tmp_path):
    initial = shutil.copy(bundled_model.BUNDLED, tmp_path / "initial.keras")
    train("whole", 2, init=initial)
    train("cut", 1, init=initial)
    for path in (initial, *(tmp_path / "cut" / name for name in lost)):
        path.unlink()
    train("cut", 2, init=initial)
    np.testing.assert_equal(*(checkpoint_arrays(tmp_path / name) for name in ("cut", "whole")))


@pytest.mark.parametrize("change", [lambda table: table[:, ::-1], lambda table: 2 * table])
def test_vectors_of_another_space_are_not_mixed_with_the_models(change, train, tmp_path):
    words, table = sample_vectors()
    lines = (f"{x} {' '.join(map(str, row))}" for x, row in zip(words, change(table), strict=True))
    (tmp_path / "other.txt").write_text("\n".join(lines))
    with pytest.raises(InputError, match="two spaces can't be mixed"):
        train("run", 1, init="bundled", vectors=tmp_path / "other.txt")
