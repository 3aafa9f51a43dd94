"""Answering with an exported model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from carc_reader.reader import Reader
from reader_core.cores import usable_cores
from reader_core.errors import InputError
from reader_core.model_names import file_of, is_paper
from reader_core.text.exports import open_onnx, settings_in
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs

# The graph takes its word vectors from the Keras file, so the two lie side by side.
BUNDLED = Path(__file__).parent.parent / "carc_tf" / "bundled" / "model.onnx"


class ExportedReader(Reader):
    """An export's description, and a function that runs its graph on a batch."""

    tokens_per_batch = 1_500  # whose tensors stay in a core's cache

    def __init__(
        self, description: Mapping[str, Any], graph: Callable[[Inputs], Mapping[str, Any]]
    ) -> None:
        self.settings = settings_in(description)
        self.vocabulary = Vocabulary(description["vocabulary"])
        self.token_pattern: str = description["token_pattern"]
        self.calibration: list[float] | None = description.get("calibration")
        self.batches_at_once = usable_cores()
        self._graph = graph

    def batch_logits(self, inputs: Inputs) -> np.ndarray:
        return np.asarray(self._graph(inputs)["logits"])


def load(path: str | Path | None = None) -> ExportedReader:
    """Open an ONNX export on ONNX Runtime. With no path, or "bundled", ours."""
    if is_paper(path):
        raise InputError(
            "the paper's model comes as a Keras model: use carc_tf.load, or make an export with "
            "`carc export --model paper --format onnx --out paper.onnx`"
        )
    return ExportedReader(*open_onnx(file_of(path, BUNDLED), "carc"))
