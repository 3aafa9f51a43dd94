"""The arithmetic that one forward pass needs: matrix products on real tokens, with no waste.

Training takes three times as much. A baseline is credited with the same figure for an example.
"""

import keras
import numpy as np

from asreader_tf import ASReader
from carc_tf import CARC
from reader_core.types import Inputs


def of_carc(model: CARC, inputs: Inputs) -> float:
    settings = model.settings
    passages, questions = ((inputs[side] > 0).sum(axis=1) for side in ("passage", "question"))
    encoded = 2 * settings.units * (settings.encoder_layers if settings.join_encoder_layers else 1)
    projections = [model.attention.projection] if settings.affinity == "projected" else []
    shared = _per_token(model.encoder, *projections)
    on_passage = model.attention.passage_fusion, model.passage_self_attention
    on_question = model.attention.question_fusion, model.question_self_attention
    # The fusion BiGRU projects what is attended to once a question word, not once a passage word.
    gates = 2 * 3 * settings.units
    moved = 2 * (2 * encoded) * gates
    per_pair = model.vector_dim + 2 * settings.char_units + gates
    per_pair += settings.units if projections else encoded
    per_pair += encoded * (1 + settings.fuse_product)
    return float(
        np.count_nonzero(inputs["word_chars"]) * _per_token(model.embedding.spelling)
        + passages.sum() * (shared - moved + _per_token(*on_passage, model.pointer.passage_keys))
        + questions.sum() * (shared + moved + _per_token(*on_question, model.pointer.question_keys))
        + 2 * per_pair * (passages * questions).sum()
        + 2 * 3 * settings.units * (passages**2 + questions**2).sum()
    )


def of_asreader(model: ASReader, inputs: Inputs) -> float:
    return float(
        np.count_nonzero(inputs["document"]) * _per_token(model.document_encoder)
        + np.count_nonzero(inputs["question"]) * _per_token(model.question_encoder)
    )


def _per_token(*layers: keras.Layer) -> int:
    kernels = (weight for layer in layers for weight in layer.weights if "kernel" in weight.name)
    return sum(2 * int(np.prod(kernel.shape)) for kernel in kernels)
