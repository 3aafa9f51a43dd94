import pytest

from reader_cli import asreader, carc
from tests.support import invoke

NAME = "a\x1b]0;title\x07\x9b2J\nb.json"


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (carc, ["score", NAME, NAME]),  # an InputError
        (carc, ["score", NAME, NAME, NAME]),  # click's own: an extra argument
        (carc, ["score", f"absent-{NAME}", NAME]),
        (carc, [f"--{NAME}"]),
        (carc, ["predict", "good.csv", "--out", f"{NAME}/out.json"]),  # an OSError
        (asreader, [NAME]),
        (asreader, ["ask", "--question", "XXXXX?", "--context", "Ann", "--model", ".", NAME]),
        (asreader, ["ask", "--question", "XXXXX?", "--context", "Ann", "--model", NAME]),
    ],
)
def test_a_file_name_stays_text_in_an_error(tmp_path, monkeypatch, command, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / NAME).write_bytes(b"\0")
    (tmp_path / "good.csv").write_text("context,question\nAnn met Bob.,Who met Bob?\n")
    last = invoke(command.main, *arguments).stderr.rstrip("\n").split("\n")[-1]
    assert last.startswith("Error: ") and "b.json" in last and last.isprintable()
