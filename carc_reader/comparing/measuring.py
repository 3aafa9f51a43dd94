"""Scoring one system or two, by kind of question."""

import bisect
import dataclasses
import numbers
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from carc_reader.data_files.questions import NO_PASSAGE, read_questions
from carc_reader.examples import Example
from carc_reader.exported import load
from carc_reader.predictions import read_predictions
from carc_reader.scoring import in_order, question_scores, to_score
from reader_core.comparing.findings import MEASURES, SIDES, Case, Comparison, Difference, Group
from reader_core.comparing.intervals import Estimate
from reader_core.errors import InputError
from reader_core.text.exports import is_onnx

_QUESTION_WORD = re.compile(
    r"\b(how\s+(?:many|much)|how|what|when|where|which|who(?:m|se)?|why)\b", re.IGNORECASE
)
_SAME_WORD = {"whom": "who", "whose": "who", "how much": "how many"}
_ANSWER_WORDS = 1, 2, 3, 4, 6, 11  # where each range begins
_PASSAGE_WORDS = 1, 100, 150, 200, 300, 1000

Kind = tuple[float, str]  # its rank in a table, and its name


def compare(data: Any, a: Any, b: Any = None, *, examples: int = 3) -> Comparison:
    """Score `a`, and `b` if given, on the questions of `data`: a file's path, or `Example`s.

    Each is a model, "bundled", the path of an ONNX export or of a file of predictions, or
    predictions as `score` takes them.
    `examples` is how many questions of each sort to show.
    """
    if not isinstance(examples, numbers.Integral) or examples < 0:
        raise InputError(f"examples must be a whole number from 0, not {examples!r}")
    systems = dict(zip(SIDES, map(_opened, [a] if b is None else [a, b]), strict=False))
    if isinstance(data, str | os.PathLike):
        has_model = any(map(_is_model, systems.values()))
        data, _ = read_questions(data, need_answers=True, need_passages=has_model)
    questions = to_score(data)
    results = _Results(questions, {x: _texts(systems[x], questions, x) for x in systems})
    return Comparison(
        overall=results.group(range(len(questions))),
        by_question_word=results.groups(_question_word),
        by_answer_length=results.groups(_answer_length),
        by_passage_length=results.groups(_passage_length),
        **results.cases(examples),
    )


def needs_keras(given: str | os.PathLike[str]) -> bool:
    """Whether this is a Keras file, a run folder, or the name of a model that has no export."""
    path = Path(given)
    is_name = given != "bundled" and not (path.exists() or path.suffix or path.parent.name)
    return is_name or path.is_dir() or path.suffix.lower() == ".keras"


def _is_model(system: Any) -> bool:
    return hasattr(system, "answer_all")


def _opened(system: Any) -> Any:
    if not isinstance(system, str | os.PathLike):
        return system
    if system == "bundled":
        return load()
    if is_onnx(path := Path(system)):
        return load(path)
    if needs_keras(path):
        raise InputError(f"{path}: no file of predictions; load a model with carc_tf.load first")
    return read_predictions(path)


def _texts(system: Any, questions: list[Example], side: str) -> list[str | None]:
    if _is_model(system):
        all_answered = all(each.answers for each in questions)  # so declining could only lose
        system = system.answer_all(questions, **({"min_score": 0} if all_answered else {}))
    return in_order(questions, system, side.upper())


def _question_word(example: Example) -> Kind:
    if not (found := _QUESTION_WORD.search(example.question)):
        return 1, "other"
    word = " ".join(found[0].lower().split())
    return 0, _SAME_WORD.get(word, word)


def _answer_length(example: Example) -> Kind:
    return _range(example.answers[0], _ANSWER_WORDS) if example.answers else (0, "none")


def _passage_length(example: Example) -> Kind | None:
    has_passage = example.context != NO_PASSAGE
    return _range(example.context, _PASSAGE_WORDS) if has_passage else None


def _range(text: str, starts: Sequence[int]) -> Kind:
    rank = max(bisect.bisect(starts, len(text.split())), 1)
    first = starts[rank - 1]
    if rank == len(starts):
        return rank, f"{first}+"
    return rank, f"{first}-{starts[rank] - 1}" if starts[rank] > first + 1 else str(first)


@dataclass
class _Results:
    """Each side's text for each question, and its scores from 0 to 100."""

    questions: list[Example]
    texts: dict[str, list[str | None]]
    scores: dict[str, dict[str, np.ndarray]] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        for side, texts in self.texts.items():
            rows = list(map(question_scores, self.questions, texts))
            self.scores[side] = {
                name: 100 * np.array([getattr(row, name) for row in rows]) for name in MEASURES
            }

    def groups(self, kind_of: Callable[[Example], Kind | None]) -> dict[str, Group]:
        """Kinds of one rank come largest first."""
        rows: dict[Kind, list[int]] = {}
        for row, question in enumerate(self.questions):
            if kind := kind_of(question):
                rows.setdefault(kind, []).append(row)
        order = sorted(rows, key=lambda kind: (kind[0], -len(rows[kind]), kind[1]))
        return {name: self.group(rows[rank, name]) for rank, name in order}

    def group(self, rows: Iterable[int]) -> Group:
        rows = list(rows)
        own = [{name: each[name][rows] for name in MEASURES} for each in self.scores.values()]
        a, *b = ({name: float(each[name].mean()) for name in MEASURES} for each in own)
        if not b:
            return Group(len(rows), a)
        paired = {name: Estimate.of((own[0][name] - own[1][name])[None]) for name in MEASURES}
        difference = {name: Difference(x.value, *x.interval) for name, x in paired.items()}
        return Group(len(rows), a, b[0], difference)

    def cases(self, most: int) -> dict[str, Any]:
        """The widest gaps in F1. Equal ones are drawn alike every time, from the whole file."""
        a, *b = (each["f1"] for each in self.scores.values())
        gaps = {"a_better": a - b[0], "b_better": b[0] - a} if b else {"a_wrong": 100 - a}
        drawn = np.random.default_rng(0).permutation(len(a))
        counts, examples = {}, {}
        for name, gap in gaps.items():
            counts[name] = int(np.count_nonzero(gap > 1e-9))
            widest = drawn[np.argsort(-gap[drawn], kind="stable")]
            examples[name] = [self._case(row) for row in widest[: min(most, counts[name])]]
        return {"counts": counts, "examples": examples}

    def _case(self, row: int) -> Case:
        example = self.questions[row]
        predictions = {side: texts[row] for side, texts in self.texts.items()}
        f1 = {side: float(scores["f1"][row]) for side, scores in self.scores.items()}
        context = "" if example.context == NO_PASSAGE else example.context
        return Case(example.id, example.question, context, list(example.answers), predictions, f1)
