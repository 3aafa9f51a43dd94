"""A trained model in a small file, which leaves out the word vectors that another model has."""

import json
from pathlib import Path

import keras
import numpy as np

from carc_tf.model import CARC
from reader_core.errors import InputError
from reader_core.files.writing import replacing
from reader_core.text.vectors import Vectors
from reader_core.text.vocabulary import Vocabulary

_ROUNDING = 0.02  # of a vector's largest number: int8 moves it by far less


def pack(model: CARC, lender: CARC, path: Path) -> None:
    """Its weights in float16, and in int8 the vectors of the words that `lender` lacks."""
    model = _in_int8(model)
    lent = lender.vocabulary.ids(model.vocabulary.words, exact=True)
    is_own = lent == 0
    vectors = model.embedding.get_vectors()[~is_own]
    errors = np.abs(vectors - lender.embedding.get_vectors()[lent[~is_own] - 1]).max(axis=1)
    if (errors > _ROUNDING * np.abs(vectors).max(axis=1)).any():
        raise InputError("the model was trained on other word vectors than the bundled one has")
    rows = np.flatnonzero(is_own)
    arrays = {name: x.numpy().astype(np.float16) for name, x in model.learnt_weights().items()}
    arrays |= {name: x.numpy()[rows + 1] for name, x in _frozen(model).items()}
    described = {
        "config": model.get_config() | {"vocabulary": "[]"},
        "words": [model.vocabulary.words[x] for x in rows],
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, described=np.bytes_(json.dumps(described)), **arrays)


def unpack(path: Path, lender: CARC) -> CARC:
    """An ordinary model, which knows the words of both."""
    with np.load(path) as arrays:
        described = json.loads(arrays["described"].item())
        words = [*lender.vocabulary.words, *described["words"]]
        model = CARC.from_config(described["config"] | {"vocabulary_size": len(words)})
        model.vocabulary = Vocabulary(words)
        for name, weight in model.learnt_weights().items():
            weight.assign(arrays[name])
        for name, weight in _frozen(model).items():
            weight.assign(np.concatenate([_frozen(lender)[name].numpy(), arrays[name]]))
    return model


def _frozen(model: CARC) -> dict[str, keras.Variable]:
    return {"table": model.embedding.table, "scales": model.embedding.scales}


def _in_int8(model: CARC) -> CARC:
    settings = model.settings.changed({"vector_dtype": "int8"})
    vectors = Vectors(list(model.vocabulary.words), model.embedding.get_vectors())
    twin = CARC.with_vectors(settings, vectors, model.token_pattern)
    twin.learn_from(model)
    return twin
