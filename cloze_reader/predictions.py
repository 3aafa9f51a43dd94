"""Predicted words, and files of them."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cloze_reader.corpus import NO_ANSWER, Corpus
from cloze_reader.reading import Opinion
from reader_core.errors import InputError, naming
from reader_core.files.opening import decode, read_bytes
from reader_core.files.writing import write_text

LARGEST_FILE = 100_000_000  # bytes, which is over a million of Daily Mail's ids and answers

_EXPECTED = "expected a JSON object of {id: word}, as `asreader predict` writes"


def chosen_words(opinions: Sequence[Opinion], corpus: Corpus) -> list[str]:
    """The word is empty where the document has no candidate."""
    chosen = (opinion.choice()[0] for opinion in opinions)
    return ["" if word == NO_ANSWER else corpus.words[word] for word in chosen]


def distinct_ids(corpus: Corpus) -> list[str]:
    """The questions' ids, under which their predictions go."""
    ids = corpus.ids()
    identifier, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count:,} questions have the id {identifier!r}: give each its own")
    return ids


def write_predictions(path: Path, corpus: Corpus, opinions: Sequence[Opinion]) -> None:
    """{id: word}."""
    words = dict(zip(distinct_ids(corpus), chosen_words(opinions, corpus), strict=True))
    write_text(path, json.dumps(words, ensure_ascii=False, indent=1) + "\n")


def read_predictions(path: Path) -> dict[str, str]:
    """What `write_predictions` wrote, gzipped or not."""
    with naming(path):
        text, _ = decode(read_bytes(path, LARGEST_FILE), path)
        try:
            words = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{_EXPECTED} ({error})") from None
        if not isinstance(words, dict) or not all(isinstance(word, str) for word in words.values()):
            raise InputError(_EXPECTED)
    return words
