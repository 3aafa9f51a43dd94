import json

import pytest

import asreader_tf
from cloze_reader import exported
from cloze_reader.formats import cbt_text
from reader_cli.asreader import main
from tests.support import DATA, finish, invoke, losses, sets, start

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
    compared = printed("compare", NEWS, both, tmp_path / "answers.json", "--json")
    assert compared["overall"]["a"] == {"accuracy": chosen["test_accuracy"]}
    assert compared["counts"] == {"a_better": 0, "b_better": 0}

    asked = "--question=___ left.", "--context=Ann met Bob.", "--candidates=Bob, Ann", "--json"
    places = {
        each["answer"]: each["occurrences"] for each in printed("ask", *asked, f"--model={both}")
    }
    assert places == {"Ann": [[0, 3]], "Bob": [[8, 11]]}


def test_training_looks_for_the_model_to_fine_tune(tmp_path):
    files = f"--train={NEWS}", f"--out={tmp_path / 'run'}", f"--init={tmp_path / 'absent.keras'}"
    result = invoke(main, "train", *files)
    assert result.exit_code == 1 and "absent.keras: there is no such" in result.stderr


@pytest.mark.parametrize(("baseline", "accuracy"), [("frequency", 25), ("word-distance", 75)])
def test_a_baseline_is_scored_and_plotted(tmp_path, baseline, accuracy):
    """Bob is the more frequent, and Ann is the one who left."""
    sentences = [text.split() for text in ("Bob met Bob .", "Ann left .", "XXXXX left .")]
    answers = "Ann", "Ann", "Bob", "Ann"
    questions, plot = tmp_path / "questions.txt", tmp_path / "plot.png"
    questions.write_text("".join(cbt_text(sentences, each, ["Ann", "Bob"]) for each in answers))
    found = printed("evaluate", questions, f"--baseline={baseline}", f"--plot={plot}")
    assert found == {"accuracy": accuracy}
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_comparison_of_a_kind_and_a_split_as_text(tmp_path):
    data, answers = (CBT, "--split=valid", "--kind=cn"), tmp_path / "answers.json"
    questions = list(asreader_tf.read_questions(CBT, "valid", "CN"))
    answers.write_text(json.dumps({question.id: question.answer for question in questions}))
    accuracy = printed("evaluate", *data)["accuracy"]
    lines = invoke(main, "compare", *data, "bundled", answers).stdout.splitlines()
    assert lines[:2] == ["A: bundled", f"B: {answers}"]
    assert lines[4].split()[:4] == ["all", str(len(questions)), f"{accuracy:.1f}", "100.0"]


def test_the_commands_that_need_no_keras_model_start_none(tmp_path):
    program = """
import json, sys
from cloze_reader import books
from reader_cli.asreader import main

books._tagged = lambda _: [(["Ann", *"abcdefghi"], "NCCCCCCCCC")] * 21  # needs no NLTK data
for arguments in json.loads(sys.argv[1]):
    main(arguments, standalone_mode=False)
assert not {"keras", "tensorflow"} & sys.modules.keys()
"""
    made = str(tmp_path / "made.txt")
    commands = [
        ["make-questions", str(DATA / "sample-story.txt"), "--kind=NE", f"--out={made}"],
        ["evaluate", made, "--baseline=frequency"],
        ["ask", "--question=___ left.", "--context=Ann", "--json"],
        ["predict", made, f"--model={exported.BUNDLED}", f"--out={tmp_path / 'answers.json'}"],
        ["compare", made, "bundled", str(tmp_path / "answers.json"), "--json"],
    ]
    output, _ = finish(start("-c", program, json.dumps(commands)))
    counted, scored, (asked,), compared = map(json.loads, output.splitlines())
    assert (counted, scored, asked["answer"]) == ({"questions": 1}, {"accuracy": 100}, "Ann")
    assert compared["counts"] == {"a_better": 0, "b_better": 0}
    assert list(json.loads((tmp_path / "answers.json").read_text())) == ["1"]
