"""Timing, the same for every arm."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

Result = dict[str, float]

# A question is timed on this many words of real text. Each length is new to the model.
PASSAGE_WORDS = (30, 120, 400, 1_500, 6_000)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def rate(steps: Iterator[object], warm_up: int, examples: int) -> float:
    """Examples a second over all the steps but the first few."""
    for _ in range(warm_up):
        next(steps)
    return examples / seconds(lambda: list(steps))


def latencies(
    answer: Callable[[str, str], object], pairs: Sequence[tuple[str, str]], lengths: Iterable[int]
) -> Result:
    """The median milliseconds for one question, by the words in its passage.

    `pairs` are questions with their passages, each of which the others then lengthen.
    """
    others = " ".join(dict.fromkeys(context for _, context in pairs)).split()
    answer(*pairs[0])
    medians = {}
    for length in lengths:
        times = []
        for extra, (question, context) in enumerate(pairs[:: max(1, len(pairs) // 3)][:3]):
            text = " ".join([*context.split(), *others][: length + extra])
            times.append(seconds(lambda q=question, t=text: answer(q, t)))  # type: ignore[misc]
        medians[f"ms at {length:,} words"] = 1000 * statistics.median(times)
    return medians
