"""The ways to ask a model."""

from collections.abc import Iterable

from carc_reader.examples import Example, as_examples
from carc_reader.protocols import SpanModel
from carc_reader.reading import Answer, Reading


class Reader:
    """Mixed into a `SpanModel`, so that a Keras model and its exports answer alike."""

    def answer(self: SpanModel, question: str, context: str) -> Answer:
        """The likeliest answer in a context of any length."""
        return Reading(self, [Example("", question, context)]).answers()[0][0]

    def top_answers(self: SpanModel, question: str, context: str, top_k: int = 5) -> list[Answer]:
        """Up to `top_k` answers that do not overlap, best first."""
        return Reading(self, [Example("", question, context)]).answers(top_k)[0]

    def answer_all(self: SpanModel, examples: Iterable[Example]) -> list[Answer]:
        """What `answer` gives for each example, in batches."""
        return [answers[0] for answers in Reading(self, as_examples(examples)).answers()]
