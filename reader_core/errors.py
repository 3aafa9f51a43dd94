"""Errors that the user can put right."""

import contextlib
import numbers
import os
from collections.abc import Iterator
from pathlib import Path

MOST_ANSWERS = 1_000

_READERS = {"carc": "CARC", "asreader": "the Attention Sum Reader"}


class InputError(ValueError):
    """Bad input or settings. The message is one line, and the commands show it as it is."""


class DivergedError(InputError):
    """Training met a loss or weights that are not finite."""


@contextlib.contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file, or a place in one, in front of whatever goes wrong there."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None


def other_readers(path: Path, reader: str) -> InputError:
    return InputError(f"{path} belongs to {_READERS[reader]}: use `{reader}`, or {reader}_tf")


def require_text(field: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"the {field} must be text, not {type(value).__name__}")
    return value


def require_path(value: object, role: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"the {role} must be a path, not {type(value).__name__}")
    return Path(value)


def require_top_k(top_k: object, most: float = MOST_ANSWERS) -> None:
    if not isinstance(top_k, numbers.Integral) or not 1 <= int(top_k) <= most:
        raise InputError(f"top_k must be a whole number from 1 to {most:,}, not {top_k!r}")


def require_min_score(min_score: object) -> None:
    if not isinstance(min_score, numbers.Real) or not 0 <= float(min_score) <= 1:
        raise InputError(f"min_score must be a number from 0 to 1, not {min_score!r}")
