"""A question in raw text, and the words that may fill its gap."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cloze_reader.questions import GAP, LONGEST_DOCUMENT, LONGEST_QUESTION, Question
from cloze_reader.text import tokenise
from reader_core.errors import InputError, require_text
from reader_core.text.tokens import visible

_GAPS = re.compile(rf"{GAP}|@placeholder|_{{3,}}|\[MASK\]")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A word, its probability, and the (start, end) of each place that it has in the context."""

    answer: str
    score: float
    occurrences: tuple[tuple[int, int], ...]


class RawQuestion:
    def __init__(self, question: str, context: str, candidates: Sequence[str] | None) -> None:
        if isinstance(candidates, str) or not isinstance(candidates, Iterable | None):
            raise InputError("the candidates must be a list of words")
        question, gaps = _GAPS.subn(f" {GAP} ", visible(require_text("question", question)))
        if question.strip() and gaps != 1:
            raise InputError(f"the question needs one gap, marked ___ or {GAP}, and has {gaps}")
        self.context = require_text("context", context)
        tokens, self.spans = tokenise(context, LONGEST_DOCUMENT)
        if len(tokens) > LONGEST_DOCUMENT:
            raise InputError(f"the context has over {LONGEST_DOCUMENT:,} tokens")
        if not tokens:
            raise InputError("the context is empty")
        self.given = {_one_token(candidate): candidate for candidate in candidates or ()}
        if self.given and self.given.keys().isdisjoint(tokens):
            raise InputError("no candidate occurs in the context as it is written")
        self.tokenised = Question(
            "", tokens, tokenise(question, LONGEST_QUESTION)[0], list(self.given)
        )

    def ranked(self, probabilities: np.ndarray) -> list[Candidate]:
        """From the model's output. Of equal words, the one that the context has first leads."""
        places = defaultdict(list)
        for position, token in enumerate(self.tokenised.document):
            if token in self.given if self.given else any(map(str.isalnum, token)):
                places[token].append(position)
        if not places:
            raise InputError("the context has no words")
        present = []
        for positions in places.values():
            spans = tuple((start, end) for start, end in self.spans[positions].tolist())
            score = min(float(probabilities[positions[0]]), 1.0)
            present.append(Candidate(self.context[slice(*spans[0])], score, spans))
        absent = sorted(given for token, given in self.given.items() if token not in places)
        present.sort(key=lambda candidate: -candidate.score)
        return present + [Candidate(word, 0.0, ()) for word in absent]


def _one_token(candidate: str) -> str:
    tokens, _ = tokenise(require_text("candidate", candidate))
    if len(tokens) != 1:
        raise InputError(f"a candidate must be one word, and {candidate!r} is not")
    return tokens[0]
