"""A cloze question, in tokens."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reader_core.errors import InputError

GAP = "XXXXX"
ENTITY_PREFIX = "@entity"
LONGEST_DOCUMENT = 200_000  # tokens
LONGEST_QUESTION = 5_000


@dataclass(frozen=True, slots=True)
class Question:
    """`question` holds the gap, XXXXX. With no candidates, any word of the document is one.

    `answer` is the gap's word, if it is known.
    """

    id: str
    document: Sequence[str]
    question: Sequence[str]
    candidates: Sequence[str] = ()
    answer: str | None = None

    def __post_init__(self) -> None:
        for field, limit in (("document", LONGEST_DOCUMENT), ("question", LONGEST_QUESTION)):
            tokens = getattr(self, field)
            if isinstance(tokens, str) or not isinstance(tokens, Collection):
                raise InputError(f"the {field} must be a list of tokens")
            if not tokens:
                raise InputError(f"the {field} is empty")
            if len(tokens) > limit:
                raise InputError(f"the {field} has over {limit:,} tokens")
        if isinstance(self.candidates, str) or not isinstance(self.candidates, Collection):
            raise InputError("the candidates must be a list of words")
        if not isinstance(self.answer, str | None):
            raise InputError("the answer must be one word")
        if GAP not in self.question:
            raise InputError(f"the question has no gap: mark it with {GAP}")
