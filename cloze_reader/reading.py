"""Answering a corpus's questions, and scoring the answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cloze_reader.batches import Batcher
from cloze_reader.corpus import NO_ANSWER, Corpus
from cloze_reader.protocols import WordModel
from reader_core.errors import InputError
from reader_core.text.plan import reading_batches

TOKENS_PER_BATCH = 32_000


class Opinion(NamedTuple):
    """A question's candidates in the order that its document has them, and their probabilities."""

    words: np.ndarray
    probabilities: np.ndarray

    def choice(self) -> tuple[int, float]:
        """The likeliest word, or none if the document has no candidate."""
        if not len(self.words):
            return NO_ANSWER, 0.0
        best = self.probabilities.argmax()
        return int(self.words[best]), float(self.probabilities[best])


def opinions(model: WordModel, corpus: Corpus) -> list[Opinion]:
    batcher = Batcher(corpus, model.vocabulary, model.settings)
    by_index = {}
    for batch in reading_batches(corpus.lengths, TOKENS_PER_BATCH):
        rows = [corpus[index] for index in batch]
        inputs = batcher.inputs(rows)
        outputs = model.batch_probabilities(inputs)
        for index, row, eligible, probabilities in zip(
            batch, rows, inputs["candidates"], outputs, strict=True
        ):
            positions = np.flatnonzero(eligible)
            by_index[index] = Opinion(row.document[positions], probabilities[positions])
    return [by_index[index] for index in range(len(corpus))]


def averaged(members: Sequence[Sequence[Opinion]]) -> list[Opinion]:
    """What an ensemble of models with these opinions thinks."""
    return [
        Opinion(
            of_question[0].words,
            np.mean([opinion.probabilities for opinion in of_question], axis=0),
        )
        for of_question in zip(*members, strict=True)
    ]


def marks(given: Sequence[Opinion], corpus: Corpus) -> np.ndarray:
    """Whether each question is answered rightly."""
    require_answers(corpus)
    return np.array([opinion.choice()[0] for opinion in given]) == corpus.answers


def accuracy(given: Sequence[Opinion], corpus: Corpus) -> float:
    return 100 * float(marks(given, corpus).mean())


def dev_scores(given: Sequence[Opinion], corpus: Corpus) -> dict[str, float]:
    """The loss is that of the questions whose answer is a candidate in their document."""
    pairs = zip(given, corpus.answers, strict=True)
    chances = np.concatenate(
        [opinion.probabilities[opinion.words == answer] for opinion, answer in pairs]
    )
    loss = -np.log(np.maximum(chances, 1e-30)).sum() / max(len(chances), 1)
    return {"accuracy": accuracy(given, corpus), "loss": float(loss)}


def require_answers(corpus: Corpus) -> None:
    if missing := np.count_nonzero(corpus.answers == NO_ANSWER):
        raise InputError(
            f"{missing:,} of {len(corpus):,} questions have no answer to score against"
        )
