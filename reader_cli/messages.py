"""Progress, warnings and errors on standard error, where a user's text stays text."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import NoReturn

import click

from reader_cli.output import without_controls
from reader_core.errors import InputError

PACKAGES = (
    "reader_core",
    "reader_formats",
    "carc_reader",
    "cloze_reader",
    "carc_tf",
    "asreader_tf",
    "reader_cli",
    "experiments",
)


def show_progress() -> None:
    """Send the packages' progress and warnings to standard error."""
    handler = _Stderr()
    for package in PACKAGES:
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


@contextlib.contextmanager
def one_line_errors() -> Iterator[None]:
    """Exit with a message, and no traceback, on the errors that a user can put right."""
    try:
        yield
    except InputError as error:
        _exit(f"Error: {error}")
    except click.exceptions.NoArgsIsHelpError:
        raise  # its message is the page of help
    except click.ClickException as error:  # which click prints, below the usage
        vars(error).update(message=_one_line(error.message))
        raise
    except BrokenPipeError:
        raise  # click ends quietly on it
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _exit(f"Error: {place}{error.strerror or error}")
    except KeyboardInterrupt:
        _exit("Interrupted. The same command resumes a training run.", status=130)


def _exit(message: str, status: int = 1) -> NoReturn:
    print(_one_line(message), file=sys.stderr)
    sys.exit(status)


def _one_line(message: str) -> str:
    """A file's name may hold terminal escapes, and line breaks too."""
    return without_controls(message).replace("\n", " ")


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up each time, since a progress bar replaces it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        is_warning = record.levelno >= logging.WARNING
        line = f"Warning: {_one_line(message)}" if is_warning else without_controls(message)
        print(line, file=sys.stderr, flush=True)
