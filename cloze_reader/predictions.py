"""Files of predicted words."""

import json
from collections.abc import Sequence
from pathlib import Path

from cloze_reader.corpus import NO_ANSWER, Corpus
from cloze_reader.reading import Opinion
from reader_core.files.writing import write_text


def write_predictions(path: Path, corpus: Corpus, found: Sequence[Opinion]) -> None:
    """{id: word}. The word is empty where the document has no candidate."""
    chosen = (opinion.choice()[0] for opinion in found)
    words = ["" if word == NO_ANSWER else corpus.words[word] for word in chosen]
    answers = dict(zip(corpus.ids(), words, strict=True))
    write_text(path, json.dumps(answers, ensure_ascii=False, indent=1) + "\n")
