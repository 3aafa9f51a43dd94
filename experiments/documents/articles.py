"""SQuAD's articles as documents."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from carc_reader import Example


def articles_of(examples: Sequence[Example]) -> dict[str, str]:
    """Each title's passages, with an empty line between."""
    passages: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        passages[example.title][example.context] = None
    return {title: "\n\n".join(contexts) for title, contexts in passages.items()}


def write_articles(examples: Sequence[Example], folder: Path) -> dict[str, Path]:
    """Each title's file in the new `folder`. Its name is a number, which tells nothing."""
    folder.mkdir()
    files = {}
    for number, (title, text) in enumerate(articles_of(examples).items()):
        files[title] = folder / f"{number:04}.txt"
        files[title].write_text(text, encoding="utf-8")
    return files
