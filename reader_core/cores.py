"""Using the processor's cores. This needs no Keras, so it can be asked before that starts."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`, two at a time: one batch's large products fill the gaps in another's loops."""
    yield from map(work, items[:1])  # alone, since it may have to trace the model
    if len(items) < 3 or usable_cores() == 1:
        yield from map(work, items[1:])
        return
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(work, items[1:])
