"""The ways to ask a model."""

from collections.abc import Sequence

from cloze_reader import reading
from cloze_reader.asking import Candidate, RawQuestion
from cloze_reader.batches import Batcher
from cloze_reader.corpus import Corpus, Data
from cloze_reader.protocols import WordModel
from reader_core.errors import require_top_k
from reader_core.types import Inputs, Preprocessed


class Reader:
    """Mixed into a `WordModel`, so that a Keras model and its exports answer alike."""

    def answer(
        self: WordModel, question: str, context: str, candidates: Sequence[str] | None = None
    ) -> Candidate:
        """The likeliest word for the question's gap, which is marked ___ or XXXXX.

        It is a word of `context`, and one of `candidates` if those are given.
        """
        return _ranked(self, RawQuestion(question, context, candidates))[0]

    def top_answers(
        self: WordModel,
        question: str,
        context: str,
        candidates: Sequence[str] | None = None,
        top_k: int | None = 5,
    ) -> list[Candidate]:
        """The likeliest of the candidates, or of all the context's words, best first.

        As `answer`, but `top_k` of them, or all with None.
        """
        if top_k is not None:
            require_top_k(top_k, most=10**9)
        return _ranked(self, RawQuestion(question, context, candidates))[:top_k]

    def preprocess(self: WordModel, question: str, context: str) -> Preprocessed:
        """What the model is given when it is asked this, with the tokens as CBT spells them."""
        raw = RawQuestion(question, context, None)
        tokens = raw.tokenised
        return Preprocessed(_inputs(self, raw), list(tokens.question), list(tokens.document))

    def accuracy(self: WordModel, questions: Data | Corpus) -> float:
        """The share of right answers, from 0 to 100, on questions or on a path to them."""
        corpus = Corpus.open(questions)
        return reading.accuracy(reading.opinions(self, corpus), corpus)


def _inputs(model: WordModel, raw: RawQuestion) -> Inputs:
    corpus = Corpus.open([raw.tokenised])
    return Batcher(corpus, model.vocabulary, model.settings).inputs([corpus[0]])


def _ranked(model: WordModel, raw: RawQuestion) -> list[Candidate]:
    return raw.ranked(model.batch_probabilities(_inputs(model, raw))[0])
