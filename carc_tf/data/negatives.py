"""Questions paired with passages that don't answer them, made from the answered ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from carc_reader.corpus import NO_ANSWER, Corpus
from carc_reader.examples import Example
from carc_reader.matching import term_scores

PER_QUESTION = 4
ARTICLE_PASSAGES = 150  # a longer article, or a file with no titles, is cut into runs of so many


class Negatives:
    """Pairs are (pairs, 2) rows: one gives the question, and the other the passage.

    A passage is never paired with a question that it was asked, or whose answer's text it holds.
    """

    def __init__(self, examples: Sequence[Example], corpus: Corpus) -> None:
        self.examples, self.corpus = examples, corpus
        self.asked = {(example.question, example.context) for example in examples}
        self.questions = np.flatnonzero(corpus.answers[:, 0] != NO_ANSWER).tolist()
        self.article_of: dict[str, tuple[str, int]] = {}  # by context
        self.passages: dict[tuple[str, int], list[int]] = defaultdict(list)  # a row for each
        self.lowered: dict[int, str] = {}
        counts: Counter[str] = Counter()
        for row, example in enumerate(examples):
            if example.context not in self.article_of:
                article = example.title, counts[example.title] // ARTICLE_PASSAGES
                counts[example.title] += 1
                self.article_of[example.context] = article
                self.lowered[row] = example.context.lower()
                self.passages[article].append(row)

    def near(self) -> np.ndarray:
        """Each question with the passages of its own article that share its rarest words."""
        _, terms = np.unique([word.lower() for word in self.corpus.words], return_inverse=True)
        asked_of = defaultdict(list)
        for row in self.questions:
            asked_of[self._article(row)].append(row)

        def terms_in(tokens: np.ndarray) -> np.ndarray:
            return np.unique(terms[self.corpus.tokens[slice(*tokens)]])

        pairs: list[tuple[int, int]] = []
        for article, questions in asked_of.items():
            passages = np.array(self.passages[article])
            wanted = [terms_in(self.corpus.questions[row]) for row in questions]
            columns = np.unique(np.concatenate(wanted))
            has = np.array(
                [np.isin(columns, terms_in(at)) for at in self.corpus.passages[passages]]
            )
            worth = term_scores(has.T)
            for row, question_words in zip(questions, wanted, strict=True):
                scores = worth[columns.searchsorted(question_words)].sum(axis=0)
                pairs += self._wrong(row, passages[np.argsort(-scores, kind="stable")].tolist())
        return np.array(pairs, np.int64).reshape(-1, 2)

    def far(self, random: np.random.Generator) -> np.ndarray:
        """Each question with passages of other articles."""
        drawn = random.choice(list(self.lowered), (len(self.questions), PER_QUESTION)).tolist()
        pairs: list[tuple[int, int]] = []
        for row, passages in zip(self.questions, drawn, strict=True):
            own_article = self._article(row)
            elsewhere = (passage for passage in passages if self._article(passage) != own_article)
            pairs += self._wrong(row, elsewhere)
        return np.array(pairs, np.int64).reshape(-1, 2)

    def _article(self, row: int) -> tuple[str, int]:
        return self.article_of[self.examples[row].context]

    def _wrong(self, row: int, passages: Iterable[int]) -> Iterator[tuple[int, int]]:
        question = self.examples[row].question
        answers = [answer.lower() for answer in self.examples[row].answers]
        wrong = (
            (row, passage)
            for passage in passages
            if (question, self.examples[passage].context) not in self.asked
            and not any(answer in self.lowered[passage] for answer in answers)
        )
        return islice(wrong, PER_QUESTION)
