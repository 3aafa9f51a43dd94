import json

import pytest

import asreader_tf
from reader_cli.asreader import main
from tests.support import DATA, invoke, losses, sets

pytestmark = pytest.mark.usefixtures("untraced")

CBT, NEWS = DATA / "sample-cbt", DATA / "sample-news"
TINY = sets({"units": 4, "embedding_dim": 5, "batch_size": 8, "checkpoint_every": 10})


def printed(*arguments):
    result = invoke(main, *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout or "null")


def test_from_training_to_an_ensemble_that_answers(tmp_path):
    runs, both = [tmp_path / "a", tmp_path / "b"], tmp_path / "both.keras"
    for seed, run in enumerate(runs):
        options = f"--out={run}", "--steps=30", f"--set=seed={seed}", *TINY
        best = printed("train", f"--train={NEWS}", f"--dev={NEWS}", *options)
        assert losses(run)[-1] < losses(run)[0]
    evaluated = printed("evaluate", NEWS, "--split=valid", f"--model={run}")
    assert evaluated == {"accuracy": best["accuracy"]}

    files = f"--dev={NEWS}", f"--test={NEWS}", f"--out={both}"
    chosen = printed("ensemble", *runs, *files)
    assert sorted(chosen["members"]) == list(map(str, runs))
    printed("predict", NEWS, f"--model={both}", f"--out={tmp_path / 'answers.json'}")
    answers = json.loads((tmp_path / "answers.json").read_text())
    right = [answers[each.id] == each.answer for each in asreader_tf.read_questions(NEWS, "test")]
    assert chosen["test_accuracy"] == 100 * sum(right) / len(right)

    asked = "--question=___ left.", "--context=Ann met Bob.", "--candidates=Bob, Ann", "--json"
    places = {
        each["answer"]: each["occurrences"] for each in printed("ask", *asked, f"--model={both}")
    }
    assert places == {"Ann": [[0, 3]], "Bob": [[8, 11]]}


def test_a_baseline_is_scored_and_plotted(tmp_path):
    options = "--kind=NE", "--baseline=word-distance", f"--plot={tmp_path / 'plot.png'}"
    assert 0 < printed("evaluate", CBT, *options)["accuracy"] <= 100
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
