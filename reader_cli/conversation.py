"""Questions from standard input, one after another."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator

from reader_core.errors import InputError, naming
from reader_core.files.opening import numbered_lines
from reader_core.text.tokens import is_blank


def converse(reply: Callable[[str], None], unanswered: str) -> None:
    """At a prompt on a terminal, or a line each from a pipe. Empty lines are passed over, and a bad
    question gets the line `unanswered`, so that the answers stay in step with the questions."""
    is_typed, refused = sys.stdin.isatty(), 0
    for line in _typed() if is_typed else _piped():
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


def _piped() -> Iterator[str]:
    # Without its buffer, which would wait to be filled while the sender waits for an answer.
    unbuffered = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    with naming("standard input"):
        yield from (line for _, line in numbered_lines(unbuffered, "standard input"))


def _typed() -> Iterator[str]:
    with contextlib.suppress(ImportError):  # Windows has none
        importlib.import_module("readline")  # gives `input` editing and a history
    print("Ask a question a line. Ctrl-D ends.", file=sys.stderr)
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("? " if sys.stdout.isatty() else "")
    print(file=sys.stderr)
