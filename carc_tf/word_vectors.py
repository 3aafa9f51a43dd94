"""Which frozen vectors a run keeps."""

import logging
from pathlib import Path

import numpy as np

from carc_tf.bundled_model import load
from carc_tf.model import CARC
from carc_tf.settings import Settings
from reader_core.errors import InputError
from reader_core.files.cache import cached
from reader_core.files.digests import file_digest, value_digest
from reader_core.text.vectors import Vectors, read_vectors
from reader_core.text.vocabulary import UNKNOWN, Vocabulary

logger = logging.getLogger(__name__)

_PREPARATION_VERSION = 2
_COMPARED_WORDS = 1_000
_ROUNDING = 0.1  # of a vector's length: int8 and a file's few digits move it by far less


def choose_vectors(
    path: Path | None, words: list[str], settings: Settings, initial: CARC | None
) -> Vectors:
    """Vectors for `words`, which come most needed first. An `initial` model keeps all its own."""
    if path is None:
        if initial is None:
            logger.warning("No word vectors were given, so the new model uses the bundled one's")
        return vectors_of(initial or load())
    if initial is None:
        return _read(path, words, settings)
    known = vectors_of(initial)
    unknown = [word for word in words if initial.vocabulary.id(word) == UNKNOWN]
    offered = _read(path, [*known.words[:_COMPARED_WORDS], *unknown], settings)
    if offered.table.shape[1] != initial.vector_dim:
        raise InputError(
            f"{path} has vectors of {offered.table.shape[1]} dimensions, "
            f"and the model to fine-tune has {initial.vector_dim}"
        )
    _require_one_space(known, offered, path)
    new = [row for row, word in enumerate(offered.words) if initial.vocabulary.id(word) == UNKNOWN]
    logger.info("Words added to the model's vocabulary: %d", len(new))
    return Vectors(
        known.words + [offered.words[row] for row in new],
        np.concatenate([known.table, offered.table[new]]),
    )


def _require_one_space(known: Vectors, offered: Vectors, path: Path) -> None:
    """New words' vectors mean something to the model only if those of its own words agree."""
    rows = Vocabulary(known.words).ids(offered.words, exact=True) - 1
    if not (is_shared := rows >= 0).any():
        logger.warning("%s has none of the model's words, so it may be of another space", path)
        return
    theirs, ours = offered.table[is_shared], known.table[rows[is_shared]]
    differ = np.linalg.norm(theirs - ours, axis=1) > _ROUNDING * np.linalg.norm(ours, axis=1)
    if differ.mean() > 0.5:
        raise InputError(
            f"{path} has other vectors than the model to fine-tune for {differ.sum():,} of the "
            f"{len(differ):,} words that they share, and two spaces can't be mixed: leave out "
            "--vectors, and new words are known by their spelling"
        )


def vectors_of(model: CARC) -> Vectors:
    return Vectors(list(model.vocabulary.words), model.embedding.get_vectors())


def _read(path: Path, words: list[str], settings: Settings) -> Vectors:
    def prepare() -> dict[str, object]:
        logger.info("Reading word vectors from %s", path)
        return read_vectors(path, words, settings.frequent_words)._asdict()

    key = _PREPARATION_VERSION, file_digest(path), value_digest(words), settings.frequent_words
    vectors = Vectors(**cached("vectors", key, prepare))
    kept = slice(settings.max_words or None)
    return Vectors(vectors.words[kept], vectors.table[kept])
