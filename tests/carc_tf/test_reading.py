import html.parser
import itertools

import pytest
from hypothesis import given, settings, strategies

import carc_tf
from carc_reader.reading import Reading, _Search
from carc_tf import Example, InputError
from reader_core.text.tokens import is_blank
from tests.support import TRAIN

EXAMPLES = carc_tf.read_examples(TRAIN)
LONG = "\r\n\r\n".join(dict.fromkeys(example.context for example in EXAMPLES[:40]))
TEXTS = strategies.text(min_size=1).filter(lambda text: not is_blank(text))


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(TEXTS, TEXTS)
def test_any_answer_is_a_slice_of_the_context_as_given(tiny_carc, question, context):
    found = tiny_carc.answer(question, context)
    assert found.answer.strip() and context[found.start : found.end] == found.answer
    assert 0 < found.score <= 1


@pytest.mark.parametrize(
    ("question", "context", "message"),
    [
        (" ", "Ann met Bob.", "the question is empty"),
        ("Who?", "\u00a0\n", "the context is empty"),
        ("why " * 1001, "Ann met Bob.", "question has over 1,000 tokens"),
        ("Who?", "a" * 20_000_001, "context has over 20,000,000 characters"),
    ],
    ids=range(4),
)
def test_bad_text_is_refused_by_its_field(tiny_carc, question, context, message):
    with pytest.raises(InputError, match=message):
        tiny_carc.answer(question, context)


def test_a_question_alone_and_beside_others_has_one_answer(tiny_carc):
    examples = [Example("a", "Who met Bob?", "Ann met Bob."), Example("b", "Where?", LONG)]
    examples += EXAMPLES[:20:5]
    for example, together in zip(examples, tiny_carc.answer_all(examples), strict=True):
        alone = tiny_carc.answer(example.question, example.context)
        assert (alone.start, alone.end) == (together.start, together.end)
        assert alone.score == pytest.approx(together.score, rel=1e-4)


def test_windows_cover_a_long_passage_and_the_matching_one_comes_first(tiny_carc):
    reading = Reading(tiny_carc, [Example("", "Who met Zed?", LONG + " Ann met Zed.")])
    ranges, weights = reading.ranker.windows(0)
    start, stop = reading.corpus.passages[0]
    assert {at for window in ranges for at in range(*window)} == set(range(start, stop))
    assert ranges[0, 1] == stop and weights[0] == 1 > weights[-1]


@pytest.mark.parametrize("top_k", [1, 6])
def test_stopping_early_loses_nothing_and_answers_are_distinct(tiny_carc, monkeypatch, top_k):
    found = tiny_carc.top_answers(EXAMPLES[12].question, LONG, top_k)
    assert len(found) == top_k
    assert found == sorted(found, key=lambda each: -each.score)
    assert all(a.end <= b.start or b.end <= a.start for a, b in itertools.combinations(found, 2))

    next_windows = _Search.next_windows

    def every_window(search):
        if search.found:
            return next_windows(search)
        search.windows_read = len(search.windows.weights)
        return range(search.windows_read)

    monkeypatch.setattr(_Search, "next_windows", every_window)
    exhaustive = tiny_carc.top_answers(EXAMPLES[12].question, LONG, top_k)
    assert [(a.start, a.end) for a in found] == [(a.start, a.end) for a in exhaustive]


def test_a_language_that_the_model_lacks_draws_a_warning(tiny_carc, caplog):
    tiny_carc.answer(EXAMPLES[0].question, EXAMPLES[0].context)
    assert not caplog.text
    tiny_carc.answer("首都在哪里？", "中国的首都是北京。")
    assert "unknown to the model" in caplog.text


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.addresses = [], "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def test_the_page_is_self_contained_and_keeps_users_text_as_text(tiny_carc):
    question, context = "Who </title><b>met</b>?", 'Ann <script>alert("x")</script> met =1+1 &amp;'
    page = Page(carc_tf.explain(tiny_carc, question, context))
    assert page.tags.count("script") == 1 and "b" not in page.tags
    assert question in page.text and page.text.count(context) == 5
    assert len(page.addresses) == 2 and all(each.startswith("data:") for each in page.addresses)


def test_the_page_says_when_the_score_is_not_the_pointers_product(tiny_carc):
    asked = "Who met Bob?", "Ann met Bob."
    assert "not that product" in carc_tf.explain(carc_tf.load(), *asked)
    assert "not that product" not in carc_tf.explain(tiny_carc, *asked)


def test_the_page_of_a_long_text_shows_the_window_with_the_answer(tiny_carc):
    page = carc_tf.explain(tiny_carc, "Where?", LONG)
    assert tiny_carc.answer("Where?", LONG).answer in Page(page).text
    assert "read in windows" in page


def test_a_notebook_gets_the_whole_page_inside_one_frame(tiny_carc):
    page = carc_tf.explain(tiny_carc, 'Who "met"?', 'Ann "></iframe><b>met</b> &amp; Bob.')
    frame = page._repr_html_()
    assert Page(frame).tags == ["iframe"]
    assert html.unescape(frame.split('srcdoc="')[1].split('"')[0]) == page
