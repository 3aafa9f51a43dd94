import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from carc_reader.data_files.making import as_examples
from carc_reader.examples import Example
from carc_reader.exported import load
from carc_reader.locating import Location, locate_answer
from reader_core.errors import InputError
from reader_core.text.tokens import is_blank, visible


def locate(context, answer, start):
    return locate_answer(Example("1", "Who?", context, (answer,), (start,)))


@pytest.mark.parametrize(
    ("context", "answer", "start", "expected"),
    [
        ("Ann met Bob.", "Bob", 8, Location(8, 11, False)),
        ("Ann met Bob.", "Bob", 0, Location(8, 11, True)),
        ("Ann met Bob.", "Bob", None, Location(8, 11, True)),
        ("Ann met Bob.", "Bob", -4, Location(8, 11, True)),
        ("Ann met Bob.", "Bob", 999, Location(8, 11, True)),
        ("Ann met Bob.", " Bob ", 8, Location(8, 11, True)),
        ("Ann met Bob.", "Eve", 8, None),
        ("Ann met Bob.", " ", 3, None),
        ("Bob met Ann and Bob.", "Bob", 14, Location(16, 19, True, guess=True)),
        ("Bob met Ann and Bob.", "Bob", None, Location(0, 3, True, guess=True)),
        ("Log\r\n" * 5 + "4 cats, 4 dogs.", "4", 28, Location(33, 34, True)),
        ("😀" * 6 + "4 cats, 4 dogs.", "4", 12, Location(6, 7, True)),  # in UTF-16 units
        ("é" * 7 + " 4 cats, 4 dogs.", "4", 15, Location(8, 9, True)),  # in bytes
        ("Log\n" * 7 + "4 cats, 4 dogs.", "4", 35, Location(28, 29, True)),
        ("So" + " " * 8 + "4 cats, 4 dogs.", "4", 11, Location(10, 11, True, guess=True)),
        ("Ann met Bob\nRay.", "Bob Ray", 8, Location(8, 15, True)),
        ("Ann met Bob\u00a0 Ray.", "Bob\r\nRay", None, Location(8, 16, True)),
        ("A long-term plan.", "long - term", 2, Location(2, 11, True)),
        ("A long - term plan.", "long-term", 2, Location(2, 13, True)),
        ("Ann's U.S. trip (1,000 km).", "Ann 's U . S . trip ( 1 , 000", 0, Location(0, 22, True)),
        ("They don’t “go” in 1854–60.", "do n't `` go '' in 1854-60", 5, Location(5, 26, True)),
        ("他在北京住。", "北 京", 2, Location(2, 4, True)),
        ("A long - term or long-term plan.", "long-term", 2, Location(17, 26, True)),
        ("I cannot run 10km.", "can not run 10 km", None, Location(2, 17, True)),
        ("So… (a_b) 1854–60", "... -LRB- a _ b -RRB- 1854 -- 60", None, Location(2, 17, True)),
        ("In 1914.", "19 14", None, None),
        ("It is notable.", "not able", 6, None),
        ("A furlong-term.", "long - term", 5, None),
        ("In Man\u00adches\u00adter.", "Manchester", 3, Location(3, 15, True)),
        ("A cafe\u0301.", "café", 2, Location(2, 7, True)),
        ("In 1914, 1 ship sank.", "1", None, Location(9, 10, True)),
        ("In 1914, 1 ship sank.", "1", 3, Location(3, 4, False)),
        ("他在北京住，北京。", "北京", 3, Location(2, 4, True)),
    ],
)
def test_an_answer_is_kept_or_moved_to_the_nearest_occurrence(context, answer, start, expected):
    assert locate(context, answer, start) == expected


def test_a_later_answer_stands_in_for_one_that_is_not_in_the_passage():
    example = Example("1", "Who?", "Ann met Bob.", ("Eve", "Bob"))
    assert locate_answer(example) == Location(8, 11, True)


@pytest.mark.parametrize("field", ["question", "context"])
@pytest.mark.parametrize("value", ["", " \n\u00a0", "\u00ad\u200b", None])
def test_a_blank_field_is_named(field, value):
    with pytest.raises(InputError, match=f"the {field} "):
        Example(**{"id": "1", "question": "Who?", "context": "Ann met Bob.", field: value})


@seed(1)
@settings(deadline=None, database=None)
@given(
    st.text(),
    st.text().filter(lambda text: not is_blank(text)),
    st.text(),
    st.none() | st.integers(-5, 50),
)
def test_an_answer_in_the_passage_is_found_from_any_start(before, answer, after, start):
    context = before + answer + after
    location = locate(context, answer, start)
    assert visible(context[location.start : location.end]).split() == visible(answer).split()


def test_one_answer_is_never_one_for_each_of_its_letters():
    example = Example("1", "Who met Bob?", "At noon Ann met Bob.", "Ann", 8)
    assert (example.answers, example.starts) == (("Ann",), (8,))
    assert Example("1", "Who?", "Ann.", None, None).answers == ()
    assert as_examples(example) == as_examples(iter([example])) == [example]


@pytest.mark.parametrize("fields", [({"text": ["Ann"]},), ([["Ann"]],), (b"Ann",), ("Ann", "0")])
def test_answers_of_another_shape_are_refused(fields):
    with pytest.raises(InputError, match="answer"):
        Example("1", "Who?", "Ann.", *fields)


@pytest.mark.parametrize("given", [None, "data.json", [("Who?", "Ann.")], [None]])
def test_what_is_no_example_is_refused(given):
    with pytest.raises(InputError, match="expected an Example"):
        as_examples(given)


ROW = {"id": "7", "title": "Ann", "context": "Ann met Bob.", "question": "Who met Bob?"}


@pytest.mark.parametrize(
    "given",
    [
        [ROW | {"answers": {"text": ["Ann"], "answer_start": [0]}}],
        ROW | {"answer": "Ann", "answer_start": 0},
        {name: [value] for name, value in (ROW | {"answer": "Ann", "start": 0}).items()},
        {name: np.array([value]) for name, value in (ROW | {"answer": "Ann", "start": 0}).items()},
        [
            ROW
            | {
                "id": np.int64(7),
                "answers": {"text": np.array(["Ann"]), "answer_start": np.zeros(1)},
            }
        ],
    ],
    ids=["rows", "one row", "a slice", "in NumPy", "from pandas"],
)
def test_hugging_faces_rows_are_examples(given):
    assert as_examples(given) == [Example("7", "Who met Bob?", "Ann met Bob.", "Ann", 0)]


def test_a_reader_answers_rows():
    assert [found.answer for found in load().answer_all(iter([ROW, ROW]))] == ["Ann", "Ann"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"question": "Who?"}, 'no "context"'),
        ({1: 2}, 'no "question"'),
        (ROW | {"question": " "}, "empty"),
    ],
)
def test_a_bad_row_is_named_and_never_left_out(row, cause):
    with pytest.raises(InputError, match=rf"examples\[1\]: .*{cause}"):
        as_examples([ROW, row])
