"""The ways to ask a model."""

from collections.abc import Iterable

from carc_reader.examples import Example, as_examples
from carc_reader.protocols import SpanModel
from carc_reader.reading import Answer, Reading


class Reader:
    """Mixed into a `SpanModel`, so that a Keras model and its exports answer alike.

    Where no answer has `min_score`, the answer is "", with start = end = 0.
    """

    def answer(self: SpanModel, question: str, context: str, *, min_score: float = 0.0) -> Answer:
        """The likeliest answer in a context of any length."""
        return Reading(self, [Example("", question, context)]).answers(1, min_score)[0][0]

    def top_answers(
        self: SpanModel, question: str, context: str, top_k: int = 5, *, min_score: float = 0.0
    ) -> list[Answer]:
        """Up to `top_k` answers that do not overlap, best first."""
        return Reading(self, [Example("", question, context)]).answers(top_k, min_score)[0]

    def answer_all(
        self: SpanModel, examples: Iterable[Example], *, min_score: float = 0.0
    ) -> list[Answer]:
        """What `answer` gives for each example, in batches."""
        return [found[0] for found in Reading(self, as_examples(examples)).answers(1, min_score)]
