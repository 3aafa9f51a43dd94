"""Finding text that held-out questions have too, such as an early draft of a test book."""

from collections.abc import Iterable, Iterator, Sequence

from cloze_reader.questions import GAP, Question

SHARED_WORDS = 12  # in a row, which two texts seldom have by chance


class HeldOutText:
    def __init__(self, questions: Iterable[Question]) -> None:
        self._runs: set[int] = set()
        for question in questions:
            self._runs.update(_runs(_whole(question)))

    def shares_text_with(self, question: Question) -> bool:
        return self.overlaps(_whole(question))

    def overlaps(self, tokens: Sequence[str]) -> bool:
        return bool(self._runs) and not self._runs.isdisjoint(_runs(tokens))


def _whole(question: Question) -> list[str]:
    filled = ((question.answer or word) if word == GAP else word for word in question.question)
    return [*question.document, *filled]


def _runs(tokens: Sequence[str]) -> Iterator[int]:
    """A hash of each run of words. Editions differ in case and punctuation, so neither counts."""
    words = [token.lower() for token in tokens if token[:1].isalnum()]
    return map(hash, zip(*(words[start:] for start in range(SHARED_WORDS)), strict=False))
