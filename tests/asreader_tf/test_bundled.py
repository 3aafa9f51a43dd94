import pytest

import asreader_tf
import cloze_reader
from asreader_tf.model import BUNDLED
from reader_cli import demo
from tests.support import DATA

pytestmark = pytest.mark.usefixtures("untraced")


def test_the_graph_and_the_keras_model_answer_alike():
    asked = demo.GAPS[0], demo.STORY
    found, expected = (
        {each.answer: each.score for each in library.load().top_answers(*asked, top_k=None)}
        for library in (cloze_reader, asreader_tf)
    )
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("kind", "least"), [("NE", 70), ("CN", 55)])
def test_its_accuracy_on_real_books(shared_data, kind, least):
    questions = cloze_reader.read_questions(
        shared_data / "cbt" / f"cbtstyle_{kind}_valid_2000ex.txt"
    )
    assert cloze_reader.load("bundled").accuracy(list(questions)[::5]) > least


def test_it_is_under_ten_megabytes():
    assert sum(file.stat().st_size for file in BUNDLED.parent.iterdir()) < 10e6


def test_fine_tuning_keeps_the_bundled_models_words_sizes_and_skill(tmp_path, untraced):
    data, bundled = DATA / "sample-cbt", asreader_tf.load()
    given = {"train": data, "dev": data, "kind": "NE", "init": "bundled", "steps": 1}
    run = asreader_tf.train(out=tmp_path / "run", **given)
    assert run.model.vocabulary.words == bundled.vocabulary.words
    assert run.history[0]["start"]["accuracy"] == bundled.accuracy(data / "cbtest_NE_valid.txt")
    assert 0 < abs(run.model.get_weights()[1] - bundled.get_weights()[1]).max() < 0.01
    with pytest.raises(asreader_tf.InputError, match="can't change units"):
        asreader_tf.train(out=tmp_path / "other", settings={"units": 7}, **given)
