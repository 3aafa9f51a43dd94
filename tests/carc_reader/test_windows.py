from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import carc_reader
from carc_reader import Example
from carc_reader.reading import Reading
from carc_reader.windows import ParagraphRanker

READER = carc_reader.load()


def ranked(question, context, window_tokens=200):
    """Each window's text, likeliest first, with their ranges and weights."""
    examples = [Example("", question, context)]
    reading = Reading(READER, examples)
    sizes = SimpleNamespace(window_tokens=window_tokens, whole_passage_tokens=0)
    ranges, weights = ParagraphRanker(reading.batcher, sizes, examples).windows(0)
    edges = (reading.corpus.offsets[[first, stop - 1], [0, 1]] for first, stop in ranges)
    return [context[start:end] for start, end in edges], ranges, weights


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \t\n\n"])
def test_a_window_is_a_paragraph_with_its_heading(gap):
    rain, snow, long = (
        " ".join([word] * n) for word, n in [("rain", 60), ("snow", 280), ("a", 400)]
    )
    texts, *_ = ranked("Where is snow?", gap.join([rain, "Winter", snow, long]))
    assert texts[:2] == [f"Winter{gap}{snow}", rain]
    assert [len(text.split()) for text in texts[2:]] == [200] * 3


def test_common_words_count_for_nothing_and_neighbours_for_more():
    endings = "what was", "fox saw red", "saw red fox"
    context = "\n\n".join("rain " * 80 + ending for ending in endings)
    texts, _, weights = ranked("What red fox was it?", context)
    assert [text.removeprefix("rain " * 80) for text in texts] == list(endings[::-1])
    assert weights[0] == 1 > weights[1] > weights[2]


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    strategies.lists(strategies.integers(1, 90), min_size=1, max_size=8), strategies.integers(2, 50)
)
def test_every_token_is_in_a_window_of_a_size_to_read(lengths, width):
    _, ranges, weights = ranked("?", "\n\n".join("rain " * n for n in lengths), width)
    assert {at for window in ranges for at in range(*window)} == set(range(sum(lengths)))
    assert np.diff(ranges).max() <= 1.5 * width and np.isfinite(weights).all()
