"""The batches behind a model's `dataset`, which `fit` and `evaluate` need in different forms."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reader_core.types import Batch, Inputs

# Not a context variable, since TensorFlow makes a dataset's batches on threads of its own.
_evaluations: list[None] = []


@contextlib.contextmanager
def evaluating() -> Iterator[None]:
    """An epoch that begins inside is a plain one, whatever has been made of its dataset."""
    _evaluations.append(None)
    try:
        yield
    finally:
        _evaluations.pop()


@dataclass(frozen=True)
class Epochs:
    """Each has `count` batches. `plain` gives one by its number in the epoch, with each question
    once and as it is. `taught` gives a shuffled and augmented one, by its number among all."""

    count: int
    plain: Callable[[int], Batch | Inputs]
    taught: Callable[[int], Batch] | None = None

    def batch_maker(self, epoch: int) -> Callable[[int], Batch | Inputs]:
        """A function from a batch's number in this epoch to that batch."""
        if _evaluations or not self.taught:
            return self.plain
        return functools.partial(_numbered_on, self.taught, epoch * self.count)


def _numbered_on(taught: Callable[[int], Batch], first: int, number: int) -> Batch:
    return taught(first + number)
