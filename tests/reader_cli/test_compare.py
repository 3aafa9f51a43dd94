import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from reader_cli.carc import main

DEV = "id,context,question,answer\n1,Ann met Bob.,Who met Bob?,Ann\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dev.csv").write_text(DEV)
    (tmp_path / "b.json").write_text('{"1": "Bob"}')


def test_a_model_against_predictions_as_text():
    lines = (
        CliRunner().invoke(main, ["compare", "dev.csv", "bundled", "b.json"]).stdout.splitlines()
    )
    assert lines[:2] == ["A: bundled", "B: b.json"]
    assert lines[4].split()[:7] == ["all", "1", "100.0", "100.0", "0.0", "0.0", "+100.0"]
    assert '    B     "Bob"  (F1 0)' in lines


def test_predictions_as_json_with_no_keras(request, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    program = (
        "import sys; from reader_cli.carc import main; main(standalone_mode=False);"
        "assert not {'keras', 'tensorflow', 'onnxruntime'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, "compare", "dev.csv", "b.json", "--json"]
    found = json.loads(subprocess.check_output(command))
    assert (found["systems"], found["counts"]) == ({"a": "b.json"}, {"a_wrong": 1})


def test_a_missing_file_of_predictions_is_not_taken_for_a_model():
    result = CliRunner().invoke(main, ["compare", "dev.csv", "absent.json"])
    assert result.exit_code == 1 and "absent.json: No such file" in result.stderr
