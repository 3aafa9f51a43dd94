import pytest

from carc_reader import Example, InputError
from experiments.bundled.model_card import adversarial_scores


def test_each_question_counts_once_by_its_worst_variant():
    answers = {"a": "Ann", "a-turk0": "Ann", "a-turk1": "Eve"}  # it is misled once
    answers |= {"b": "Eve", "b-turk0": "Ann"}  # the original is no variant
    answers |= {"c": "Ann", "d": "Ann"}
    examples = [Example(name, "Who?", "Ann met Eve.", "Ann") for name in answers]
    figures = adversarial_scores(examples, list(answers.values()))["worst variant"]
    assert (figures["questions"], figures["f1"]) == (4, 75)
    with pytest.raises(InputError, match="their variants"):
        adversarial_scores(examples[:1], ["Ann"])
