import re

import pytest

import carc_reader
from carc_reader import InputError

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
    for found in READER.top_answers("What did Ann send?", "Ann sent " + "".join(characters), 9):
        assert re.fullmatch(f"({'|'.join(map(re.escape, characters))}|[A-Za-z ])+", found.answer)


@pytest.mark.parametrize("top_k", [-1, 0, None, "3", 2.5, 1001])
def test_a_bad_top_k_is_refused(top_k):
    with pytest.raises(InputError, match="top_k must be"):
        READER.top_answers("Who?", "Ann met Bob.", top_k)
