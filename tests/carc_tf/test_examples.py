import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from carc_tf.examples import Example, Location, locate_answer
from reader_core.errors import InputError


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
        ("Bob met Ann and Bob.", "Bob", 14, Location(16, 19, True)),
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
@pytest.mark.parametrize("value", ["", " \n\u00a0", None])
def test_a_blank_field_is_named(field, value):
    with pytest.raises(InputError, match=f"the {field} "):
        Example(**{"id": "1", "question": "Who?", "context": "Ann met Bob.", field: value})


@seed(1)
@settings(deadline=None, database=None)
@given(st.text(), st.text().filter(str.strip), st.text(), st.none() | st.integers(-5, 50))
def test_an_answer_in_the_passage_is_found_from_any_start(before, answer, after, start):
    context = before + answer + after
    location = locate(context, answer, start)
    assert context[location.start : location.end].strip() == answer.strip()
