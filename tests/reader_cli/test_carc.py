"""The command, with the bundled model."""

import json
import os
import select
import subprocess
import sys

import pytest

import carc_tf
from carc_reader import read_text
from carc_tf.bundled_model import BUNDLED
from reader_cli import demo
from reader_cli.carc import main
from tests.support import DATA, DEV, PLAIN, ROOT, TRAIN, finish, invoke, sets, start

pytestmark = pytest.mark.usefixtures("untraced")

CLOZE_RUN = ROOT / "tests" / "stored" / "format-1" / "asreader"
ASK = "ask", "--question=Who met Bob?"


def test_ask_prints_nothing_but_its_answer(tmp_path):
    process = start("-m", "reader_cli.carc", *ASK, "--context=Ann met Bob.", cwd=tmp_path)
    assert finish(process) == ("Ann\n", "")


def test_answering_and_scoring_never_start_keras(tmp_path):
    for arguments in (["predict", DEV, "--out=a.json"], ["score", DEV, "a.json"]):
        imports = finish(
            start("-X", "importtime", "-m", "reader_cli.carc", *arguments, cwd=tmp_path)
        )[1]
        assert "numpy" in imports and "keras" not in imports and "tensorflow" not in imports
        # Which the manual's smallest install lacks
        assert not any(name in imports for name in ("xlrd", "lxml", "pypdfium2", "filelock"))


@pytest.mark.parametrize(
    "arguments",
    [
        ("explain", ASK[1], "--context-file=in.csv", "--out=in.csv"),
        ("explain", ASK[1], "--context-file=in.csv", "--out=link.html"),
        ("explain", ASK[1], "--context=Ann.", "--model=.", "--out=settings.json"),
        ("predict", "in.csv", "--out=./in.csv"),
        ("train", "--train=settings.json", "--out=."),
    ],
)
def test_no_output_replaces_an_input(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    for name in ("in.csv", "settings.json"):
        (tmp_path / name).write_text("context,question\nAnn.,Who?\n")
    (tmp_path / "link.html").symlink_to("in.csv")
    assert "would replace an input" in invoke(main, *arguments).stderr
    assert {each.read_text() for each in tmp_path.iterdir()} == {"context,question\nAnn.,Who?\n"}


def test_a_low_score_gets_the_empty_answer_or_with_min_score_0_a_warning():
    asked = "ask", "--question=What is the capital of Peru?", "--context=Ann met Bob."
    result = invoke(main, *asked, "--json")
    assert list(json.loads(result.stdout)[0].values())[:3] == ["", 0, 0]
    assert "doesn't seem to answer" in result.stderr
    result = invoke(main, *asked, "--min-score=0")
    assert result.stdout.strip() and "likely wrong" in result.stderr


def test_evaluate_declines_only_where_some_question_has_no_answer(tmp_path):
    def f1(answers, *options):
        rows = (f"Ann met Bob.,What is the capital of Peru?,{answer}\n" for answer in answers)
        (tmp_path / "data.csv").write_text("context,question,answer\n" + "".join(rows))
        return json.loads(invoke(main, "evaluate", tmp_path / "data.csv", *options).stdout)["f1"]

    assert (f1(["Ann"]), f1(["Ann"], "--min-score=0.2"), f1(["Ann", "", "", ""])) == (100, 0, 75)
    result = invoke(main, "predict", tmp_path / "data.csv", "--out", tmp_path / "out.json")
    assert set(json.loads((tmp_path / "out.json").read_text()).values()) == {""}
    assert "left empty: 4 of 4" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "windows-1252", "utf-16"])
def test_piped_questions_are_read_as_a_file_is(encoding):
    questions = "Who met Zoë?\r\nWho met René?\r\n"
    asked = "ask", "--context=Ann met Zoë, and Bob met René.", "--json"
    result = invoke(main, *asked, input=questions.encode(encoding))
    assert result.stdout == invoke(main, *asked, input=questions).stdout
    assert [json.loads(line)[0]["answer"] for line in result.stdout.splitlines()] == ["Ann", "Bob"]


def test_a_pipe_is_answered_while_it_is_open_and_a_closed_one_gets_a_line():
    command = [sys.executable, "-m", "reader_cli.carc", "ask", "--context=Ann met Bob."]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, bufsize=0, **pipes) as process:
        process.stdin.write(b"Who met Bob?\n")
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.readline() == b"Ann\n"
    closed = subprocess.run(command, cwd=ROOT, capture_output=True, preexec_fn=lambda: os.close(0))
    assert (closed.returncode, closed.stderr) == (1, b"Error: standard input is closed\n")


def test_a_closed_standard_input_is_no_context(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(carc_tf.InputError, match="standard input is closed"):
        read_text("-")


def test_a_files_name_as_the_context_draws_a_hint():
    assert "use --context-file" in invoke(main, *ASK, f"--context={DEV}").stderr


@pytest.mark.parametrize("command", ["carc", "asreader"])
def test_help_does_not_start_keras(command):
    output, imports = finish(start("-X", "importtime", "-m", f"reader_cli.{command}", "--help"))
    assert "train" in output and "keras" not in imports


def test_the_answer_at_the_end_of_a_long_file_is_found_at_its_offsets(tmp_path):
    passages = dict.fromkeys(each.context for each in carc_tf.read_examples(TRAIN))
    text = "\r\n".join([*passages] * 8) + " On that day Ann met Bob."
    assert len(text.split()) > 10_000
    (tmp_path / "long.txt").write_bytes(text.encode("utf-8-sig"))
    options = "--top-k=3", "--min-score=0", "--json"
    result = invoke(main, *ASK, "--context-file", tmp_path / "long.txt", *options)
    answers = json.loads(result.stdout)
    assert [list(each) for each in answers] == [["answer", "start", "end", "score"]] * 3
    assert answers[0]["answer"] == text[answers[0]["start"] : answers[0]["end"]] == "Ann"


def test_evaluate_is_predict_then_score_and_the_bundled_model_reads_well(tmp_path):
    scores = json.loads(invoke(main, "evaluate", DEV).stdout)
    invoke(main, "predict", DEV, "--out", tmp_path / "answers.csv", "--min-score=0")
    assert json.loads(invoke(main, "score", DEV, tmp_path / "answers.csv").stdout) == scores
    assert scores["f1"] > 70
    assert BUNDLED.stat().st_size <= 40e6


def test_explain_writes_a_page(tmp_path):
    invoke(main, "explain", ASK[1], "--context=Ann met Bob.", "--out", tmp_path / "page.html")
    assert "<mark>Ann</mark> met Bob." in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_new_model_takes_the_bundled_vectors_and_says_so(tmp_path):
    options = "--train", DATA / "sample.csv", "--out", tmp_path, "--steps=2", *sets(PLAIN)
    result = invoke(main, "train", *options)
    assert "uses the bundled one's" in result.stderr and "held out" in result.stderr
    assert set(json.loads(result.stdout)) == {"step", "loss", "exact_match", "f1", "lcs_f1"}
    line = json.loads((tmp_path / "history.jsonl").read_text())
    assert line["step"] == 2 and line["loss"] > 0 and line["examples_per_second"] > 0


def test_the_demo_marks_its_answers(capsys):
    demo.main()
    shown = " ".join(capsys.readouterr().out.split())
    assert "[wrought iron]" in shown and "[Kadlec" in shown
    assert "cried ___. Osric" in shown and "of the ___. river" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (ASK, "either --context or --context-file"),
        ((*ASK, "--context= "), "the context is empty"),
        ((*ASK, "--context=Ann.", f"--model={DEV}"), "not a whole .keras file"),
        ((*ASK, f"--context-file={BUNDLED}"), "a zip or Office file, not text"),
        (("predict", DEV, "--out=answers.txt"), "must end in .json or .csv"),
        (("train", f"--train={DEV}", "--out=unused", "--recipe=slow"), "no recipe 'slow'"),
        (("train", f"--train={DEV}", "--out=unused", "--set=units"), "not KEY=VALUE"),
        ((*ASK, "--question=Why?", "--context=Ann."), "--question is given 2 times"),
        (("predict", DEV, f"--out={DATA}"), "this is a folder"),
        (("train", f"--train={DEV}", f"--out={TRAIN}"), "is a file, and a run needs a folder"),
        (("evaluate", DEV, f"--model={CLOZE_RUN}"), "belongs to the Attention Sum Reader"),
        (("train", f"--train={DEV}", f"--out={CLOZE_RUN}"), "use `asreader`"),
        (("evaluate", "absent.json"), "does not exist"),
    ],
)
def test_bad_input_exits_with_a_message(arguments, message):
    result = invoke(main, *arguments)
    assert result.exit_code and not result.stdout
    assert message in result.stderr
