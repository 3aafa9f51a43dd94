"""The ways to ask a model, and a reader that runs an exported one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from asreader_tf import reading
from asreader_tf.asking import Candidate, RawQuestion
from asreader_tf.batches import Batcher
from asreader_tf.corpus import Corpus, Data
from asreader_tf.reading import WordModel
from asreader_tf.settings import Settings
from reader_core.errors import require_top_k
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs


class Reader:
    """Mixed into a `WordModel`, so that a Keras model and its exports answer alike."""

    def answer(
        self: WordModel, question: str, context: str, candidates: Sequence[str] | None = None
    ) -> Candidate:
        """The likeliest word for the question's gap, which is marked ___ or XXXXX."""
        return _ranked(self, RawQuestion(question, context, candidates))[0]

    def top_answers(
        self: WordModel,
        question: str,
        context: str,
        candidates: Sequence[str] | None = None,
        top_k: int | None = 5,
    ) -> list[Candidate]:
        """The likeliest of the candidates, or of all the context's words, best first."""
        if top_k is not None:
            require_top_k(top_k, most=10**9)
        return _ranked(self, RawQuestion(question, context, candidates))[:top_k]

    def accuracy(self: WordModel, questions: Data | Corpus) -> float:
        """The share of right answers, from 0 to 100, on questions or on a path to them."""
        corpus = Corpus.open(questions)
        return reading.accuracy(reading.opinions(self, corpus), corpus)


class ExportedReader(Reader):
    """An export's description, and a function that runs its graph on a batch."""

    def __init__(
        self, description: Mapping[str, Any], graph: Callable[[Inputs], Mapping[str, Any]]
    ) -> None:
        self.settings = Settings().changed(description["settings"])
        self.vocabulary = Vocabulary(description["vocabulary"])
        self._graph = graph

    def batch_probabilities(self, inputs: Inputs) -> np.ndarray:
        return np.asarray(self._graph(inputs)["probabilities"])


def _ranked(model: WordModel, raw: RawQuestion) -> list[Candidate]:
    corpus = Corpus.open([raw.tokenised])
    inputs = Batcher(corpus, model.vocabulary, model.settings).inputs([corpus[0]])
    return raw.ranked(model.batch_probabilities(inputs)[0])
