import copy
import re

import pytest

import carc_reader
from carc_reader import Example, InputError, chances
from tests.support import finish, start

READER = carc_reader.load()


@pytest.mark.parametrize("hidden", "\u00ad\u200b\u200d\u2060\u200e\ufeff")
def test_invisible_characters_change_no_answer(hidden):
    plain = READER.answer("Where does Ann live?", "Ann lives in Manchester.")
    context = f"Ann li{hidden}ves in Man{hidden}ches{hidden}ter{hidden}."
    found = READER.answer(f"Whe{hidden}re does Ann live?", context)
    assert found.answer == context[found.start : found.end] == f"Man{hidden}ches{hidden}ter"
    assert found.score == plain.score


def test_no_answer_cuts_a_character():
    characters = ["👨\u200d👩\u200d👧", "🇫🇷", "👍🏽", "$\u0301"]
    context = "Ann sent " + "".join(characters)
    for found in READER.top_answers("What did Ann send?", context, 9, min_score=0):
        assert re.fullmatch(f"({'|'.join(map(re.escape, characters))}|[A-Za-z ])+", found.answer)


def test_only_a_calibrated_model_declines_by_default():
    asked = "What is the capital of Peru?", "Ann met Bob."
    declined = READER.answer(*asked)
    assert (declined.answer, declined.end) == ("", 0) and 0 < declined.score < 0.2
    assert READER.top_answers(*asked) == READER.answer_all(Example("", *asked)) == [declined]
    assert READER.answer(*asked, min_score=0).answer
    for calibration in (None, list(chances.UNCALIBRATED)):
        (other := copy.copy(READER)).calibration = calibration
        assert other.answer(*asked).answer


@pytest.mark.parametrize("top_k", [-1, 0, None, "3", 2.5, 1001])
def test_a_bad_top_k_is_refused(top_k):
    with pytest.raises(InputError, match="top_k must be"):
        READER.top_answers("Who?", "Ann met Bob.", top_k)


def test_onnx_runtime_starts_with_its_telemetry_off(tmp_path, monkeypatch):
    """The import is watched, so that it never happens with telemetry on, even if this fails."""
    program = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
        print("watched")

sys.addaudithook(watch)
import carc_reader
print(carc_reader.load().answer("Who met Bob?", "Ann met Bob.").answer)
"""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert finish(start("-c", program, **home))[0].split() == ["watched", "Ann"]
    assert not list(tmp_path.iterdir())  # where it would keep a device id
