"""Which examples each training step sees, and the random numbers that it has for them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_AUGMENTING, _NOISE, _SEEDS, _OF_BATCH = 1, 2, 3, 4  # each use has streams of its own


class Draws(NamedTuple):
    """The random numbers of the examples at some `places` of a step's batch.

    They follow from the seed, the step and the place. So an example is taught the same however its
    batch is cut, and a resumed run has no random state to restore.
    """

    seed: int
    step: int
    places: Sequence[int]

    def of_batch(self) -> np.random.Generator:
        """For what all the examples share."""
        return np.random.default_rng([self.seed, self.step, 0, _OF_BATCH])

    def of_examples(self) -> list[np.random.Generator]:
        """One for each example, to augment it with."""
        return self._generators(_AUGMENTING)

    def noise(self, width: int) -> np.ndarray:
        """(examples, width) uniform int16, for dropout. A wider row begins as a narrower one."""
        bits = (
            generator.bit_generator.random_raw(width // 4 + 1)
            for generator in self._generators(_NOISE)
        )
        return np.stack([row.view(np.int16)[:width] for row in bits])

    def seeds(self, count: int) -> np.ndarray:
        """(count, 2), for layers that draw through Keras. These do depend on the batch's cut."""
        random = np.random.default_rng([self.seed, self.step, self.places[0], _SEEDS])
        return random.integers(2**30, size=(count, 2), dtype=np.int32)

    def _generators(self, use: int) -> list[np.random.Generator]:
        return [np.random.default_rng([self.seed, self.step, place, use]) for place in self.places]


class BatchPlan:
    """Shuffled batches of like length. A step's batch depends on the seed and nothing else.

    Each epoch is shuffled, cut into pools of `pool_batches` batches, and sorted by length within
    each pool. The batches are then shuffled again.
    """

    def __init__(self, lengths: np.ndarray, batch_size: int, pool_batches: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed = lengths, batch_size, seed
        self.pool_size = pool_batches * batch_size
        self.steps_per_epoch = math.ceil(len(lengths) / batch_size)
        self._planned: tuple[int, list[np.ndarray]] = (-1, [])

    def batch(self, step: int) -> np.ndarray:
        """The indices of the examples of a step, which counts from 0."""
        epoch, position = divmod(step, self.steps_per_epoch)
        planned = self._planned
        if planned[0] != epoch:
            planned = self._planned = (epoch, self._plan(epoch))
        return planned[1][position]

    def _plan(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, epoch])
        shuffled = random.permutation(len(self.lengths))
        pools = np.arange(len(shuffled)) // self.pool_size
        ordered = shuffled[np.lexsort((self.lengths[shuffled], pools))]
        batches = np.split(ordered, range(self.batch_size, len(ordered), self.batch_size))
        return [batches[index] for index in random.permutation(len(batches))]


def reading_batches(lengths: np.ndarray, token_budget: int) -> list[np.ndarray]:
    """For inference: indices by rising length, in batches that pad to `token_budget` at most."""
    order = np.argsort(lengths, kind="stable")
    batches, first = [], 0
    for position, length in enumerate(lengths[order].tolist()):
        if position > first and (position - first + 1) * length > token_budget:
            batches.append(order[first:position])
            first = position
    return [*batches, order[first:]] if len(order) else []
