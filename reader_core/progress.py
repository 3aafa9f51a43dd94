"""Progress on standard error: a bar in a terminal, and plain lines in a log."""

import collections
import contextlib
import datetime
import logging
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

logger = logging.getLogger(__name__)

_TIMED_STEPS = 200  # only the latest, so that the time left recovers from a laptop's sleep


@contextlib.contextmanager
def progress_bar(title: str, steps: range) -> Iterator[Callable[[str], None]]:
    """Yield a function to call after each step, with a note to show if there is a new one."""
    console = Console(stderr=True)
    columns = TextColumn(title), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
    live = console.is_terminal and logger.isEnabledFor(logging.INFO)
    with Progress(*columns, console=console, disable=not live, refresh_per_second=2) as bar:
        task = bar.add_task("", total=steps.stop, completed=steps.start)
        done, shown = 0, ""
        ends: collections.deque[float] = collections.deque(maxlen=_TIMED_STEPS)

        def advance(note: str) -> None:
            nonlocal done, shown
            done, shown = done + 1, note or shown
            ends.append(time.monotonic())
            seconds = (ends[-1] - ends[0]) / max(len(ends) - 1, 1) * (len(steps) - done)
            left = f"{datetime.timedelta(seconds=round(seconds))} left" if done > 1 else ""
            status = ", ".join(filter(None, [shown, left]))
            bar.update(task, advance=1, description=status)
            if note and not live:
                logger.info("%s %d/%d: %s", title, steps.start + done, steps.stop, status)

        yield advance
