"""A passage as the model reads it. It learnt from whole sentences, so rows and lists become some.

`Name: Ann | Age: 7` is read as `Name is Ann. Age is 7.`, and no answer crosses a cell's edge.
The marks of notes are passed over.
"""

import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from carc_reader.documents.passages import PARAGRAPH_BREAK, sentence_edges
from carc_reader.raised import NOTE_MARK
from carc_reader.reading import Answer
from reader_formats.paragraphs import BETWEEN_CELLS

_CELL = re.escape(BETWEEN_CELLS)
_CHANGES = re.compile(
    rf"(?:^|(?<={_CELL}))(?:(?!{_CELL}|[.!?] )[^:\n]){{1,60}}(?P<label>: )(?!\|)"
    rf"|(?P<cell>{_CELL})"
    r"|(?<=[^\s.!?:;,。！？])(?<![.!?][\"'”’)\]])(?P<stop>)$"
    r"|://[\w.-]+(?P<address>/\S{20,}[\w/])",
    re.MULTILINE,
)
_READ_AS = {"label": " is ", "cell": "." + PARAGRAPH_BREAK, "stop": ".", "address": "/"}


class Prose(NamedTuple):
    text: str
    edges: list[int]  # of the pieces that were kept and those that were changed, in turn
    given_edges: list[int]

    def as_given(self, answer: Answer) -> tuple[int, int]:
        """Where an answer from this text stands in the passage: nowhere, if it was all added."""
        start, end = answer.start, answer.end
        first, last = bisect_right(self.edges, start) - 1, bisect_left(self.edges, end) - 1
        start = self.given_edges[first + 1] if first % 2 else self._kept(first, start)
        if last % 2:
            is_address = self.text[self.edges[last] : end] == _READ_AS["address"]
            return start, self.given_edges[last + 1 if is_address else last]
        return start, self._kept(last, end)

    def _kept(self, piece: int, offset: int) -> int:
        return self.given_edges[piece] + offset - self.edges[piece]


def prose_of(passage: str) -> Prose:
    text, edges, given = "", [0], [0]
    changes = sorted(_changes(passage), key=lambda change: (change[0], -change[1]))
    for start, end, changed in changes:
        if start >= given[-1]:
            kept = passage[given[-1] : start]
            edges += [len(text) + len(kept), len(text) + len(kept) + len(changed)]
            given += [start, end]
            text += kept + changed
    return Prose(text + passage[given[-1] :], edges, given)


def _changes(passage: str) -> Iterator[tuple[int, int, str]]:
    marks = [mark.span() for mark in NOTE_MARK.finditer(passage)]
    yield from ((start, end, "") for start, end in marks)
    stopped = {end for start, end in marks if not passage[start - 1].isalpha()}
    for change in _CHANGES.finditer(passage):
        if (kind := change.lastgroup or "") != "stop" or change.end() not in stopped:
            yield *change.span(kind), _READ_AS[kind]
    seen = set()
    for start, end in itertools.pairwise(sentence_edges(passage)):
        sentence = passage[start:end].rstrip()
        if sentence in seen and " " in sentence:  # its copies would share one probability
            yield start, start + len(sentence), ""
        seen.add(sentence)
