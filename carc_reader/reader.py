"""The ways to ask a model."""

from collections.abc import Iterable, Sequence

from carc_reader.chances import LOW_SCORE, is_calibrated
from carc_reader.data_files.making import as_examples
from carc_reader.examples import Example
from carc_reader.protocols import SpanModel
from carc_reader.reading import Answer, Reading
from reader_core.types import Preprocessed


class Reader:
    """Mixed into a `SpanModel`, so that a Keras model and its exports answer alike.

    Where no answer has `min_score`, the answer is "", with start = end = 0. By default that is 0.2
    for a calibrated model, and 0 for another, whose score is no chance of being right.
    """

    def answer(
        self: SpanModel, question: str, context: str, *, min_score: float | None = None
    ) -> Answer:
        """The likeliest answer to `question` in a `context` of any length. One that scores under
        `min_score` is declined, as the class describes."""
        return _answers(self, [Example("", question, context)], 1, min_score)[0][0]

    def top_answers(
        self: SpanModel,
        question: str,
        context: str,
        top_k: int = 5,
        *,
        min_score: float | None = None,
    ) -> list[Answer]:
        """As `answer`, but up to `top_k` answers that do not overlap, best first."""
        return _answers(self, [Example("", question, context)], top_k, min_score)[0]

    def answer_all(
        self: SpanModel, examples: Iterable[Example], *, min_score: float | None = None
    ) -> list[Answer]:
        """What `answer` gives for each of `examples`, which may also be dicts, in batches."""
        return [answers[0] for answers in _answers(self, as_examples(examples), 1, min_score)]

    def preprocess(self: SpanModel, question: str, context: str) -> Preprocessed:
        """What the model is given when it is asked this. Of a context that is read in windows,
        that is the one with the answer."""
        reading = Reading(self, [Example("", question, context)])
        return reading.preprocessed(0, next(reading.spans(1))[0].window)


def _answers(
    model: SpanModel, examples: Sequence[Example], top_k: int, min_score: float | None
) -> list[list[Answer]]:
    if min_score is None:
        min_score = LOW_SCORE if is_calibrated(model.calibration) else 0.0
    return Reading(model, examples).answers(top_k, min_score)
