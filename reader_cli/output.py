"""Results on standard output, and why there are none on standard error."""

import json
import logging
import re
import sys
from collections.abc import Sequence

import click

from carc_reader import Answer, Documents, Evidence

logger = logging.getLogger(__name__)

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_answers(answers: Sequence[Answer], ranked: bool) -> None:
    """The best answer alone, or each on one line after its score, and any evidence below it."""
    for answer in answers:
        text = answer.answer
        print_text(f"{answer.score:.4f}  {' '.join(text.split())}" if ranked and text else text)
        if isinstance(answer, Evidence) and text:
            score = "" if ranked else f" ({answer.score:.2f})"
            print_text(f"  {answer.source}, {answer.place}{score}")
            before, after = answer.sentence[: answer.start], answer.sentence[answer.end :]
            span = click.style(_shown(f"[{text}]"), fg="black", bg="yellow")
            click.echo(f"  {_shown(before)}{span}{_shown(after)}")  # which drops colour in a pipe


def explain_decline(empty: Answer) -> None:
    subject = "documents don't" if isinstance(empty, Evidence) else "text doesn't"
    logger.info("The %s seem to answer that (the best score is %.2f)", subject, empty.score)
    if isinstance(empty, Evidence) and empty.closest:
        logger.info("The closest sentences:")
        for evidence in empty.closest:
            logger.info("  %s, %s\n    %s", evidence.source, evidence.place, evidence.sentence)


def count_skipped(documents: Documents) -> None:
    if skipped := len(documents.skipped):
        files = "1 file was" if skipped == 1 else f"{skipped:,} files were"
        logger.info("%s skipped, which `carc index` lists", files)


def print_text(text: str) -> None:
    print(_shown(text))


def without_controls(text: str) -> str:
    """A user's text, in which no control character can drive their terminal."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def _shown(text: str) -> str:
    text, encoding = without_controls(text) if sys.stdout.isatty() else text, sys.stdout.encoding
    return text.encode(encoding, "backslashreplace").decode(encoding)
