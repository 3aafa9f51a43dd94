"""What an answer from one text includes."""

import carc_reader

READER = carc_reader.load()


def test_an_exponent_stays():
    context = "The Milky Way holds 10¹¹ stars."
    assert READER.answer("How many stars does the Milky Way hold?", context).answer == "10¹¹"


def test_an_answer_from_a_row_is_within_one_value():
    rows = (
        "Boat: Dunlin | Port: Kelmouth | Skipper: Ann",
        "Boat: Tern | Port: Orness | Skipper: Bob",
    )
    context = "\n\n".join(["Boat | Port | Skipper", *rows])
    answers = READER.top_answers("What is the port of Dunlin?", context, 9, min_score=0)
    assert answers[0].answer == "Kelmouth"
    assert {x.answer for x in answers} <= {"Dunlin", "Kelmouth", "Ann", "Tern", "Orness", "Bob"}
