"""Which examples each training step sees."""

import math

import numpy as np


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
