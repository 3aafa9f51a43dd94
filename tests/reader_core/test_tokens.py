import pytest
from hypothesis import given, settings, strategies

from reader_core.text.tokens import token_spans, visible
from reader_core.text.vocabulary import UNKNOWN, Vocabulary


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("\"quoted\" ''mixed''", "\" quoted \" ' ' mixed ' '"),
        ("I can't, Ann’s", "I ca n't , Ann ’s"),
        ("1854–1860\u00a0km", "1854 – 1860 km"),
        ("The U.S. paid $3.14.", "The U.S. paid $ 3.14 ."),
        ("cafe\u0301 Zürich", "cafe\u0301 Zürich"),
        ("\u200bMan\u00adches\u00adter\u200d \u00ad.", "Man\u00adches\u00adter ."),
        (
            "a👨\u200d👩\u200d👧🇫🇷🇩🇪 👍🏽1\ufe0f\u20e3",
            "a 👨\u200d👩\u200d👧 🇫🇷 🇩🇪 👍🏽 1\ufe0f\u20e3",
        ),
        ("か\u3099 $\u0301", "か\u3099 $\u0301"),
        ("北京はok", "北 京 は ok"),
    ],
)
def test_tokens(text, tokens):
    assert [text[start:end] for start, end in token_spans(text)] == tokens.split()


@settings(derandomize=True, deadline=None, database=None)
@given(strategies.text())
def test_tokens_are_the_text_in_order_without_its_spaces(text):
    joined = "".join(text[start:end] for start, end in token_spans(text))
    assert "".join(visible(joined).split()) == "".join(visible(text).split())


@settings(derandomize=True, deadline=None, database=None)
@given(strategies.text("an't .U3,é北\u00ad\u200b\u200d\u2060\ufeff\u202a"))
def test_invisible_characters_change_no_token(text):
    shown = visible(text)
    tokens = [visible(text[start:end]) for start, end in token_spans(text)]
    assert tokens == [shown[start:end] for start, end in token_spans(shown)]


def test_a_long_text_has_the_tokens_of_its_sentences():
    text = "The U.S. can't pay $3.14.\n" * 9000
    tokens = [text[start:end] for start, end in token_spans(text)]
    assert tokens == ["The", "U.S.", "ca", "n't", "pay", "$", "3.14", "."] * 9000


def test_a_word_is_looked_up_as_written_before_it_is_normalised():
    vocabulary = Vocabulary(["Apple", "apple", "café", "zurich", "'s"])
    words = ["Apple", "APPLE", "Cafe\u0301", "Zürich", "’s", "pear"]
    assert vocabulary.ids(words).tolist() == [1, 2, 3, 4, 5, UNKNOWN]
