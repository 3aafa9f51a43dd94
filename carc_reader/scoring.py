"""SQuAD's exact match and F1 (Rajpurkar et al. 2016), and the F1 that the CARC paper describes."""

import logging
import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from statistics import fmean
from typing import Any, NamedTuple

from carc_reader.data_files.making import as_examples
from carc_reader.data_files.rows.answers import first_answer
from carc_reader.examples import Example, counted
from carc_reader.locating import locate_answer
from reader_core.comparing.systems import warn_of_gaps
from reader_core.errors import InputError, require_text

logger = logging.getLogger(__name__)

# Only ASCII punctuation goes: published figures count a dash or a curly quote as part of a word.
_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:an?|the)\b")
_ZERO_DECIMALS = re.compile(r"(?<=\d)\.0+$")


class Scores(NamedTuple):
    """From 0 to 1. `f1` counts shared words in any order, `lcs_f1` only those in the same order."""

    exact_match: float
    f1: float
    lcs_f1: float


_RIGHT = Scores(1.0, 1.0, 1.0)
_WRONG = Scores(0.0, 0.0, 0.0)


Predictions = Mapping[str, Any] | Iterable[Any]  # texts or `Answer`s, by id or in order


def score(
    examples: Iterable[Example], predictions: Predictions, *, apart: bool = False
) -> dict[str, float]:
    """Average each of the `Scores` over all the questions, from 0 to 100.

    The predictions are texts or `Answer`s: by id, or one for each example in order. Of a list of
    answers to one question, the first counts.
    If some have no answer, `apart` adds each kind's own figures, by SQuAD 2.0's names for them.
    """
    examples = to_score(examples)
    rows = list(map(question_scores, examples, in_order(examples, predictions)))
    figures = {name: 100 * fmean(getattr(row, name) for row in rows) for name in Scores._fields}
    if apart and not all(example.answers for example in examples):
        for kind, answered in (("HasAns", True), ("NoAns", False)):
            of_kind = [
                row for row, x in zip(rows, examples, strict=True) if bool(x.answers) == answered
            ]
            figures[f"{kind}_exact"] = 100 * fmean(row.exact_match for row in of_kind)
            figures[f"{kind}_f1"] = 100 * fmean(row.f1 for row in of_kind)
            figures[f"{kind}_total"] = len(of_kind)
    return figures


def to_score(given: Any) -> list[Example]:
    if not (examples := as_examples(given)):
        raise InputError("there are no questions to score")
    if not any(example.answers for example in examples):
        raise InputError('no question has an answer to score against: is there an "answer" field?')
    without_gold = sum(not example.answers and not example.unanswerable for example in examples)
    if without_gold:
        logger.warning(
            "Questions with no gold answer, where only an empty prediction is right: %d of %d",
            without_gold,
            len(examples),
        )
    return examples


def in_order(
    examples: Sequence[Example], predictions: Predictions, owner: str = ""
) -> list[str | None]:
    """Each example's predicted text, or None if it has none. Warnings name the `owner`."""
    if isinstance(predictions, Mapping):
        ids = _own_ids(examples)
        by_id = _under(ids, predictions)
        warn_of_gaps(ids, by_id.keys(), f"{owner}: " if owner else "")
        predictions = [by_id.get(identifier) for identifier in ids]
    elif isinstance(predictions, str | bytes | Set) or not isinstance(predictions, Iterable):
        raise InputError("the predictions must be a mapping from ids to answers, or a list of them")
    texts = list(map(first_answer, predictions))
    if len(texts) != len(examples):
        raise InputError(f"there are {len(texts):,} predictions for {len(examples):,} questions")
    return texts


def warn_of_misplaced_answers(examples: Sequence[Example]) -> None:
    located = [(example, locate_answer(example)) for example in examples if example.answers]
    moved = [example for example, location in located if location and location.repaired]
    absent = [example for example, location in located if not location]
    if moved or absent:
        logger.warning(
            "Gold answers with a wrong or missing start: %s; not in their passage: %s. "
            "All are scored by their text",
            counted(moved),
            counted(absent),
        )


def question_scores(example: Example, prediction: str | None) -> Scores:
    """Score a prediction against the gold answer that suits it best, measure by measure."""
    if prediction is None:
        return _WRONG
    predicted = _words(require_text("prediction", prediction))
    if not example.answers:  # SQuAD 2.0's rule: the right answer is to give none
        return _WRONG if predicted else _RIGHT
    per_answer = [_compare(predicted, _words(answer)) for answer in set(example.answers)]
    return Scores(*map(max, zip(*per_answer, strict=True)))


def _words(answer: str) -> list[str]:
    return _ARTICLE.sub(" ", answer.lower().translate(_PUNCTUATION)).split()


def _compare(predicted: list[str], gold: list[str]) -> Scores:
    if predicted == gold:
        # In SQuAD 1.1, two answers with no words left ("the" and ".") match but have an F1 of 0.
        return _RIGHT if gold else _WRONG._replace(exact_match=1.0)
    shared = (Counter(predicted) & Counter(gold)).total()
    in_order = _common_subsequence_length(predicted, gold) if shared > 1 else shared
    mean_length = (len(predicted) + len(gold)) / 2
    return Scores(0.0, shared / mean_length, in_order / mean_length)


def _common_subsequence_length(first: list[str], second: list[str]) -> int:
    best = [0] * (len(second) + 1)  # best[n]: the part of `first` read so far against second[:n]
    for word in first:
        before = best.copy()
        for n, other in enumerate(second):
            best[n + 1] = before[n] + 1 if word == other else max(before[n + 1], best[n])
    return best[-1]


def _own_ids(examples: Sequence[Example]) -> list[str]:
    owners: dict[str, Example] = {}
    for example in examples:
        if not owners.setdefault(str(example.id), example).asks_as(example):
            raise InputError(
                f"several questions have the id {example.id!r}: give each its own, "
                "or give the predictions as a list, in the questions' order"
            )
    return [str(example.id) for example in examples]


def _under(ids: Sequence[str], predictions: Mapping[Any, Any]) -> dict[str, Any]:
    """7 and "7" are one id. So is "7.0", as pandas saves it, unless that is another question's."""
    by_id = {str(key): prediction for key, prediction in predictions.items()}
    missing = {
        _ZERO_DECIMALS.sub("", identifier): identifier
        for identifier in ids
        if identifier not in by_id
    }
    for key in by_id.keys() - set(ids):
        if identifier := missing.get(_ZERO_DECIMALS.sub("", key)):
            by_id[identifier] = by_id.pop(key)
    return by_id
