import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from carc_reader.data_files.questions import read_examples
from carc_reader.examples import Example
from carc_reader.predictions import read_predictions
from carc_reader.reading import Answer
from carc_reader.scoring import question_scores, score
from reader_core.errors import InputError


def example(*answers, id="1"):
    return Example(id, "Who?", "Ann met Bob.", answers)


@pytest.mark.parametrize(
    ("gold", "prediction", "expected"),
    [
        (["the Red Sea"], "Red  sea.", (1, 1, 1)),
        (["Ann", "Bob"], "Bob", (1, 1, 1)),
        (["Ann met Bob"], "Bob", (0, 0.5, 0.5)),
        (["Ann met Bob"], "Bob met Ann", (0, 1, 1 / 3)),
        (["Bob"], "Bob Bob Bob", (0, 0.5, 0.5)),
        (["1854-1860"], "1854–1860", (0, 0, 0)),
        (["the"], ".", (1, 0, 0)),
        (["Bob"], "", (0, 0, 0)),
        (["Bob"], None, (0, 0, 0)),
        ([], "", (1, 1, 1)),
        ([], "Bob", (0, 0, 0)),
    ],
)
def test_scores_of_one_question(gold, prediction, expected):
    assert question_scores(example(*gold), prediction) == pytest.approx(expected)


def test_gaps_between_data_and_predictions_are_reported(caplog):
    examples = [example("Bob"), example("Ann", id="2")]
    scores = score(examples, {"1": "Bob", "3": "Ann"})
    assert scores == {"exact_match": 50, "f1": 50, "lcs_f1": 50}
    assert "which score 0: 1 of 2" in caplog.text
    assert "which are ignored: 1" in caplog.text


@pytest.mark.parametrize(("examples", "cause"), [([], "no questions"), ([example()], '"answer"')])
def test_data_with_nothing_to_score_against_is_refused(examples, cause):
    with pytest.raises(InputError, match=cause):
        score(examples, {"1": "Bob"})


PHRASES = st.lists(st.sampled_from(["Ann", "met", "Bob", "twice"]), min_size=1).map(" ".join)


@seed(1)
@settings(deadline=None, database=None)
@given(PHRASES, PHRASES)
def test_the_measures_are_ordered_and_symmetric(first, second):
    scores = question_scores(example(first), second)
    assert 0 <= scores.exact_match <= scores.lcs_f1 <= scores.f1 <= 1
    assert scores == question_scores(example(second), first)


@pytest.mark.parametrize(
    ("system", "exact_match", "f1"),
    [
        ("bert-ensemble", 86.20624, 92.19558),
        ("match-lstm-ensemble", 67.63482, 76.75556),
        ("logistic-regression", 40.14191, 50.98154),
    ],
)
def test_leaderboard_systems_get_the_official_scorers_figures(shared_data, system, exact_match, f1):
    squad = shared_data / "squad"
    predictions = read_predictions(squad / "predictions" / f"{system}.json")
    scores = score(read_examples(squad / "dev-v1.1.json"), predictions)
    assert (round(scores["exact_match"], 5), round(scores["f1"], 5)) == (exact_match, f1)


SHARING_AN_ID = [example("Ann", id=""), Example("", "Whom?", "Ann met Bob.", "Bob")]


def test_questions_that_share_an_id_are_scored_by_position():
    assert score(SHARING_AN_ID, ["Ann", "Bob"])["f1"] == 100
    assert score(SHARING_AN_ID, (Answer("Ann", 0, 3, 1.0) for _ in range(2)))["f1"] == 50


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ({"": "Bob"}, "several questions have the id ''"),
        (["Ann"], "1 predictions for 2 questions"),
        ("AB", "a mapping from ids to answers, or a list"),
        ({"Ann", "Bob"}, "a mapping from ids to answers, or a list"),
    ],
)
def test_predictions_that_cannot_be_matched_to_their_questions_are_refused(predictions, cause):
    with pytest.raises(InputError, match=cause):
        score(SHARING_AN_ID, predictions)


@pytest.mark.parametrize(("own", "key"), [(7, 7), ("7", 7), (7, "7"), (7, "7.0"), ("7.0", 7)])
def test_an_integer_id_is_its_text(own, key):
    row = {"id": own, "question": "Who?", "context": "Ann met Bob.", "answer": "Ann"}
    for example in (row, Example(own, "Who?", "Ann met Bob.", "Ann")):
        assert score([example], {key: "Ann"})["f1"] == 100


def test_an_id_with_a_zero_decimal_may_be_a_question_of_its_own():
    examples = [Example(x, f"Who is {x}?", "Ann met Bob.", "Ann") for x in ("7", "7.0")]
    assert score(examples, {"7.0": "Ann"})["f1"] == 50
