"""Scoring one system or two, by kind of question."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from carc_reader.comparing import kinds
from carc_reader.data_files.questions import NO_PASSAGE, read_questions
from carc_reader.examples import Example
from carc_reader.exported import load
from carc_reader.predictions import read_predictions
from carc_reader.scoring import in_order, question_scores, to_score
from reader_core.comparing.findings import Findings, Group
from reader_core.comparing.scores import Scores, require_example_count
from reader_core.comparing.systems import by_side, open_system


@dataclass(frozen=True)
class Case:
    """One question, with each side's prediction (None if it has none) and F1."""

    id: str
    question: str
    context: str
    answers: list[str]
    predictions: dict[str, str | None]
    f1: dict[str, float]


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """Scores are an `exact_match` and an `f1` from 0 to 100, and lengths are in words. `counts` and
    `examples` have the keys `a_better` and `b_better`, or else `a_wrong`. It prints as tables."""

    overall: Group
    by_question_word: dict[str, Group]
    by_answer_length: dict[str, Group]
    by_passage_length: dict[str, Group]
    counts: dict[str, int]
    examples: dict[str, list[Case]]

    MEASURES: ClassVar = {"exact_match": "EM", "f1": "F1"}
    TABLES: ClassVar = {
        "by_question_word": "Question word",
        "by_answer_length": "Answer words",
        "by_passage_length": "Passage words",
    }
    SORTS: ClassVar = {
        "a_wrong": "A is not wholly right",
        "a_better": "A has the higher F1",
        "b_better": "B has the higher F1",
    }

    def _gold(self, case: Case) -> list[str]:
        return case.answers

    def _verdict(self, case: Case, side: str) -> str:
        return f"F1 {case.f1[side]:.0f}"


def compare(data: Any, a: Any, b: Any = None, *, examples: int = 3) -> Comparison:
    """Score `a`, and `b` if given, on the questions of `data`: a file's path, or `Example`s.

    Each is a model, "bundled", the path of an ONNX export or of a file of predictions, or
    predictions as `score` takes them.
    `examples` is how many questions of each sort to show.
    """
    require_example_count(examples)
    systems = {
        side: open_system(system, load, read_predictions, "carc_tf")
        for side, system in by_side(a, b).items()
    }
    if isinstance(data, str | os.PathLike):
        has_model = any(map(_is_model, systems.values()))
        data, _ = read_questions(data, need_answers=True, need_passages=has_model)
    questions = to_score(data)
    texts = {side: _texts(system, questions, side) for side, system in systems.items()}
    measured = {side: _measured(questions, texts[side]) for side in systems}
    scores = Scores(**measured)
    gaps = scores.gaps("f1")

    def case(row: int) -> Case:
        example = questions[row]
        context = "" if example.context == NO_PASSAGE else example.context
        predictions = {side: texts[side][row] for side in systems}
        f1 = {side: float(measured[side]["f1"][row]) for side in systems}
        return Case(example.id, example.question, context, list(example.answers), predictions, f1)

    return Comparison(
        overall=scores.group(range(len(questions))),
        by_question_word=scores.groups(kinds.rows_by(kinds.question_word, questions)),
        by_answer_length=scores.groups(kinds.rows_by(kinds.answer_length, questions)),
        by_passage_length=scores.groups(kinds.rows_by(kinds.passage_length, questions)),
        counts={sort: len(rows) for sort, rows in gaps.items()},
        examples={sort: list(map(case, rows[:examples])) for sort, rows in gaps.items()},
    )


def _is_model(system: Any) -> bool:
    return hasattr(system, "answer_all")


def _texts(system: Any, questions: list[Example], side: str) -> list[str | None]:
    if _is_model(system):
        all_answered = all(example.answers for example in questions)  # so declining could only lose
        system = system.answer_all(questions, **({"min_score": 0} if all_answered else {}))
    return in_order(questions, system, side.upper())


def _measured(questions: list[Example], texts: list[str | None]) -> dict[str, np.ndarray]:
    rows = list(map(question_scores, questions, texts))
    return {
        measure: 100 * np.array([getattr(row, measure) for row in rows])
        for measure in Comparison.MEASURES
    }
