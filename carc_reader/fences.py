"""Where in its passage an answer may lie: within one paragraph or cell, and on no label."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carc_reader.corpus import Corpus
from carc_reader.examples import Example
from carc_reader.labels import label_ranges, rows_of
from carc_reader.windows import paragraph_starts
from reader_formats.paragraphs import BETWEEN_CELLS


class Fences(NamedTuple):
    """For each token of a corpus."""

    parts: np.ndarray  # its part of its passage, which no answer leaves
    barred: np.ndarray  # whether no answer may have it


def fences_of(corpus: Corpus, examples: Sequence[Example], within_paragraphs: bool) -> Fences:
    fences = Fences(np.zeros(len(corpus.tokens), int), np.zeros(len(corpus.tokens), bool))
    row_by_context = {example.context: row for row, example in enumerate(examples)}
    for context, row in row_by_context.items():
        passage = slice(*corpus.passages[row])
        token_starts = corpus.offsets[passage, 0]
        edges = list(paragraph_starts(corpus, row, context)) if within_paragraphs else []
        if BETWEEN_CELLS in context:
            table_rows = list(rows_of(context))
            cells = [cell for table_row in table_rows for cell in table_row]
            edges += list(token_starts.searchsorted(cells).flat)
            bars = [(a[1], b[0]) for cells in table_rows for a, b in itertools.pairwise(cells)]
            for first, stop in token_starts.searchsorted(label_ranges(context) + bars):
                fences.barred[passage][first:stop] = True
        if edges:
            tokens = np.arange(len(token_starts))
            fences.parts[passage] = np.sort(edges).searchsorted(tokens, "right")
    return fences
