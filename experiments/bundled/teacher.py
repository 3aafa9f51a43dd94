"""DistilBERT's soft labels on training questions. Only making them needs `transformers`."""

import functools
import importlib.util
from collections.abc import Sequence
from typing import Any

import numpy as np

from carc_reader import Example
from carc_reader.corpus import examples_digest
from carc_tf.data.soft_labels import SoftLabels
from reader_core.errors import InputError
from reader_core.files.cache import cached
from reader_core.layers import hardware
from reader_core.progress import progress_bar

NAME = "distilbert/distilbert-base-cased-distilled-squad"
KEPT = 20  # of a passage's likeliest starts, and of its ends

_PART = 4_000  # examples in one file of the cache, which is as much as a kill can lose
_BATCH_SIZE = 32


def soft_labels(examples: Sequence[Example]) -> SoftLabels:
    parts, firsts = [], range(0, len(examples), _PART)
    with progress_bar("Teacher's part", range(len(firsts))) as advance:
        for first in firsts:
            some = examples[first : first + _PART]
            key = NAME, KEPT, examples_digest(some)
            parts.append(cached("teacher", key, functools.partial(_label, some)))
            advance(f"{first + len(some):,} questions")
    return SoftLabels(**{name: np.concatenate([x[name] for x in parts]) for name in parts[0]})


def _label(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """An example with no answer, or too long for the teacher to read whole, gets no label."""
    characters = np.zeros((len(examples), 2, KEPT), np.int32)
    logits = np.full(characters.shape, -np.inf, np.float16)
    if not (answered := [row for row, example in enumerate(examples) if example.answers]):
        return {"characters": characters, "logits": logits}
    tokenizer, model = _teacher()
    encoded = {
        row: tokenizer(examples[row].question, examples[row].context, verbose=False)[0]
        for row in answered
    }
    rows = [row for row in answered if len(encoded[row]) <= tokenizer.model_max_length]
    rows.sort(key=lambda row: len(encoded[row]))
    for first in range(0, len(rows), _BATCH_SIZE):
        batch = rows[first : first + _BATCH_SIZE]
        ids = {"input_ids": [encoded[row].ids for row in batch]}
        outputs = model(
            **tokenizer.pad(ids, pad_to_multiple_of=8, return_tensors="pt").to(model.device)
        )
        starts, ends = (logits.float().cpu().numpy() for logits in outputs[:2])
        for row, *both in zip(batch, starts, ends, strict=True):
            passage = np.flatnonzero([side == 1 for side in encoded[row].sequence_ids])
            edges = np.array(encoded[row].offsets) - [0, 1]  # each token's first and last character
            for side, scores in enumerate(both):
                best = passage[np.argsort(-scores[passage])[:KEPT]]
                characters[row, side, : len(best)] = edges[best, side]
                logits[row, side, : len(best)] = scores[best]
    return {"characters": characters, "logits": logits}


@functools.cache
def _teacher() -> tuple[Any, Any]:
    if not importlib.util.find_spec("transformers"):
        raise InputError("the teacher needs transformers, which `make bundled-model` installs")
    import torch
    import transformers

    model = transformers.AutoModelForQuestionAnswering.from_pretrained(NAME)
    dtype = torch.bfloat16 if hardware.has_amx() else torch.float32
    model.to("cuda" if torch.cuda.is_available() else "cpu", dtype).eval().requires_grad_(False)
    return transformers.AutoTokenizer.from_pretrained(NAME), model
