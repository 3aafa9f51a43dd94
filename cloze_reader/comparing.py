"""What a system gets wrong, and where two systems differ, by kind of question."""

import logging
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cloze_reader import reading
from cloze_reader.asking import Candidate
from cloze_reader.corpus import Corpus, Data
from cloze_reader.exported import load
from cloze_reader.predictions import chosen_words, distinct_ids, read_predictions
from cloze_reader.reader import Reader
from cloze_reader.traits import LAST_RANK, Traits, bins
from reader_core.comparing.findings import Findings, Group
from reader_core.comparing.scores import Scores, require_example_count
from reader_core.comparing.systems import by_side, open_system, warn_of_gaps
from reader_core.errors import InputError, naming, require_text

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Case:
    """One question, with spaces between its tokens, and each side's word (None if it has none)."""

    id: str
    question: str
    context: str
    candidates: list[str]
    answer: str
    predictions: dict[str, str | None]


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """Scores are an `accuracy` from 0 to 100, and lengths are in tokens. `counts` and `examples`
    have the keys `a_better` and `b_better`, or else `a_wrong`. It prints as tables."""

    overall: Group
    by_document_length: dict[str, Group]
    by_candidates: dict[str, Group]
    by_answer_rank: dict[str, Group]
    counts: dict[str, int]
    examples: dict[str, list[Case]]

    MEASURES: ClassVar = {"accuracy": "accuracy"}
    TABLES: ClassVar = {
        "by_document_length": "Document tokens",
        "by_candidates": "Candidates",
        "by_answer_rank": "Answer's rank",
    }
    SORTS: ClassVar = {
        "a_wrong": "A is wrong",
        "a_better": "Only A is right",
        "b_better": "Only B is right",
    }

    def _gold(self, case: Case) -> list[str]:
        return [case.answer]

    def _verdict(self, case: Case, side: str) -> str:
        return "right" if case.predictions[side] == case.answer else "wrong"


def compare(
    data: Data | Corpus,
    a: Any,
    b: Any = None,
    *,
    split: str | None = "test",
    kind: str | None = None,
    examples: int = 3,
) -> Comparison:
    """Score `a`, and `b` if given, on `data`: questions with answers, or a path to them.

    Each is a model, "bundled", the path of an ONNX export or of a file of predictions, a mapping
    from ids to words, or a list of words in the questions' order.
    From a whole data set, `split` picks "train", "valid" or "test", and `kind` CBT's "NE" or "CN".
    `examples` is how many questions of each sort to show.
    """
    require_example_count(examples)
    systems = {
        side: open_system(system, load, read_predictions, "asreader_tf")
        for side, system in by_side(a, b).items()
    }
    corpus = Corpus.open(data, split, kind)
    reading.require_answers(corpus)
    words = {side: _words(system, corpus, side.upper()) for side, system in systems.items()}
    ids, answers = corpus.ids(), _spelled(corpus.answers, corpus)
    scores = Scores(**{side: _measured(words[side], answers) for side in systems})
    gaps, traits = scores.gaps("accuracy"), Traits.of(corpus)

    def case(index: int) -> Case:
        row = corpus[index]
        return Case(
            id=ids[index],
            question=" ".join(_spelled(row.question, corpus)),
            context=" ".join(_spelled(row.document, corpus)),
            candidates=_spelled(row.candidates, corpus),
            answer=answers[index],
            predictions={side: words[side][index] for side in systems},
        )

    return Comparison(
        overall=scores.group(range(len(corpus))),
        by_document_length=scores.groups(_named_bins(traits.document_length)),
        by_candidates=scores.groups(_named_bins(traits.candidates)),
        by_answer_rank=scores.groups(_named_bins(traits.answer_rank, cap=LAST_RANK)),
        counts={sort: len(rows) for sort, rows in gaps.items()},
        examples={sort: list(map(case, rows[:examples])) for sort, rows in gaps.items()},
    )


def _words(system: Any, corpus: Corpus, side: str) -> Sequence[str | None]:
    """The system's word for each question, or None where it has none."""
    if isinstance(system, Reader):
        model: Any = system  # every Reader is a WordModel
        return chosen_words(reading.opinions(model, corpus), corpus)
    if isinstance(system, Mapping):
        system = _in_order(system, distinct_ids(corpus), side)
    elif isinstance(system, bytes | Set) or not isinstance(system, Iterable):
        raise InputError(
            f"{side} must be an Attention Sum Reader, a path, a mapping from ids to words, or a "
            f"list of words, not {type(system).__name__}"
        )
    with naming(side):
        words = list(map(_word, system))
        if len(words) != len(corpus):
            raise InputError(f"there are {len(words):,} predictions for {len(corpus):,} questions")
    _warn_of_strays(words, corpus, side)
    return words


def _in_order(predictions: Mapping[Any, Any], ids: list[str], side: str) -> list[Any]:
    by_id = {str(identifier): word for identifier, word in predictions.items()}
    if by_id.keys().isdisjoint(ids):
        raise InputError(f"{side}: no prediction has the id of a question, such as {ids[0]!r}")
    warn_of_gaps(ids, by_id.keys(), f"{side}: ")
    return [by_id.get(identifier) for identifier in ids]


def _word(prediction: object) -> str | None:
    if isinstance(prediction, Candidate):
        return prediction.answer
    return None if prediction is None else require_text("prediction", prediction)


def _warn_of_strays(words: list[str | None], corpus: Corpus, side: str) -> None:
    """Every CBT file has the ids 1, 2, 3, so only the words show that they answer another file."""
    numbers = {word: number for number, word in enumerate(corpus.words)}
    strays = sum(
        numbers.get(word, -1) not in corpus[index].document
        for index, word in enumerate(words)
        if word
    )
    if strays:
        logger.warning(
            "%s: Predictions that are not in their document, and may be for other data: %d of %d",
            side,
            strays,
            len(words),
        )


def _measured(words: Sequence[str | None], answers: list[str]) -> dict[str, np.ndarray]:
    right = [word == answer for word, answer in zip(words, answers, strict=True)]
    return {"accuracy": 100 * np.array(right, float)}


def _spelled(numbers: np.ndarray, corpus: Corpus) -> list[str]:
    return [corpus.words[number] for number in numbers]


def _named_bins(values: np.ndarray, cap: int | None = None) -> dict[str, np.ndarray]:
    """Each bin's rows, under its least and greatest value. `cap` stands for greater ones too."""
    named = {}
    for rows in bins(values):
        low, high = values[rows].min(), values[rows].max()
        name = str(low) if low == high else f"{low}-{high}"
        named[f"{name}+" if high == cap else name] = rows
    return named
