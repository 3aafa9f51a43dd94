"""The answers that a model finds in a question's passages, each with what speaks for it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from carc_reader.chances import log_odds
from carc_reader.documents.evidence import Evidence
from carc_reader.documents.index import Index
from carc_reader.documents.passages import sentence_around, sentence_edges
from carc_reader.documents.prose import prose_of
from carc_reader.documents.ranking import Candidate, Signs, worth_reading
from carc_reader.documents.searching import Hit
from carc_reader.documents.wording import (
    has_words,
    is_in_another_column,
    is_numbering,
    is_unfitting,
    widened,
)
from carc_reader.examples import Example
from carc_reader.labels import label_ranges, without_label
from carc_reader.protocols import SpanModel
from carc_reader.reading import Reading, Span
from reader_core.errors import MOST_ANSWERS
from reader_formats.paragraphs import place_at

CLOSEST = 3  # sentences, which are shown where there is no answer
_PASSAGES = 20
_SPANS = 5  # of each passage
_SPARE_SPANS = 15  # to stand in for those that are only labels
_UNKNOWN_ANSWERABLE = 0.5  # for a model that can't tell


def candidates(
    index: Index, reader: SpanModel, questions: Sequence[str], top_k: int = 1
) -> list[list[Candidate]]:
    """Each question's, with the scores that the model gives them in their own passages."""
    read = [
        (row, hit, prose_of(hit.passage.text))
        for row, hits in enumerate(index.search(questions, max(_PASSAGES, top_k)))
        for hit in worth_reading(hits, at_least=max(CLOSEST, top_k))
    ]
    examples = [Example("", questions[row], prose.text) for row, _, prose in read]
    reading = Reading(reader, examples, within_paragraphs=True)
    labels, wanted = [label_ranges(hit.passage.text) for _, hit, _ in read], max(_SPANS, top_k)
    spare = _SPARE_SPANS if any(labels) else 0
    by_question: list[list[Candidate]] = [[] for _ in questions]
    for at, spans in enumerate(reading.spans(min(wanted + spare, MOST_ANSWERS))):
        row, hit, prose = read[at]
        given = ((span, prose.as_given(reading.answer(at, span))) for span in spans)
        values = ((span, without_label(labels[at], *edges)) for span, edges in given)
        kept = [(span, (start, end)) for span, (start, end) in values if start < end]
        for span, edges in kept[:wanted]:
            by_question[row] += _candidate(questions[row], hit, span, *edges)
    return by_question


def _candidate(question: str, hit: Hit, span: Span, start: int, end: int) -> Iterator[Candidate]:
    text = hit.passage.text
    if not has_words(text[start:end]):
        return
    start, end = widened(text, start, end)
    if not has_words(text[start:end]) or is_numbering(hit.passage, start, end):
        return
    first, last = sentence_around(text, start, end)
    answer, sentence = text[start:end], text[first:last]
    place: dict = {hit.unit: place_at(hit.passage.places, start)}
    signs = Signs(
        odds=float(log_odds(span.score)),
        answerable=_UNKNOWN_ANSWERABLE if span.evidence is None else np.exp(span.evidence[2]),
        coverage=hit.coverage[bisect_right(sentence_edges(text), start) - 1],
        match=hit.match,
        unfitting=is_unfitting(question, answer, sentence)
        or is_in_another_column(question, text, start),
    )
    inside = start - first, end - first
    yield Evidence(answer, *inside, span.score, hit.source, sentence, **place), signs
