"""Using the processor's cores. This needs no Keras, so it can be asked before that starts."""

import contextlib
import contextvars
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_sharers = contextvars.ContextVar("sharers", default=1)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextlib.contextmanager
def shared_by(count: int) -> Iterator[None]:
    """What is set up inside will run `count` times side by side."""
    token = _sharers.set(count)
    try:
        yield
    finally:
        _sharers.reset(token)


def own_cores() -> int:
    return max(usable_cores() // _sharers.get(), 1)


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], at_once: int
) -> Iterator[Result]:
    """Like `map`, on several threads."""
    if (threads := min(at_once, len(items), usable_cores())) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)
