"""Results on standard output."""

import json
import re
import sys
from collections.abc import Sequence

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_answers(answers: Sequence[tuple[str, float]], ranked: bool) -> None:
    """The best answer alone, or each on one line after its score."""
    for text, score in answers:
        print_text(f"{score:.4f}  {' '.join(text.split())}" if ranked else text)


def print_text(text: str) -> None:
    """A user's text, in which no control character can drive their terminal."""
    if sys.stdout.isatty():
        text = _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "backslashreplace").decode(encoding))
