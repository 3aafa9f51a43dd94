"""Questions from standard input, one after another."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator

from reader_core.errors import InputError
from reader_core.text.opening import LONGEST_LINE
from reader_core.text.tokens import is_blank


def converse(reply: Callable[[str], None], unanswered: str) -> None:
    """At a prompt on a terminal, or a line each from a pipe. Empty lines are passed over, and a bad
    question gets the line `unanswered`, so that the answers stay in step with the questions."""
    is_typed, refused = sys.stdin.isatty(), 0
    for line in _typed() if is_typed else iter(lambda: sys.stdin.readline(LONGEST_LINE), ""):
        try:
            if not is_blank(line):
                reply(line.strip())
        except InputError as error:
            refused += 1
            print(f"Error: {error}", file=sys.stderr)
            print(unanswered)
        sys.stdout.flush()  # the program at the pipe's other end may wait for each answer
    if refused and not is_typed:
        raise InputError(f"questions that were refused: {refused}")


def _typed() -> Iterator[str]:
    with contextlib.suppress(ImportError):  # Windows has none
        importlib.import_module("readline")  # gives `input` editing and a history
    print("Ask a question a line. Ctrl-D ends.", file=sys.stderr)
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("? " if sys.stdout.isatty() else "")
    print(file=sys.stderr)
