"""Answering with an exported model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cloze_reader.reader import Reader
from reader_core.model_names import file_of
from reader_core.text.exports import open_onnx, settings_in
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Inputs

BUNDLED = Path(__file__).parent.parent / "asreader_tf" / "bundled" / "model.onnx"


class ExportedReader(Reader):
    """An export's description, and a function that runs its graph on a batch."""

    def __init__(
        self, description: Mapping[str, Any], graph: Callable[[Inputs], Mapping[str, Any]]
    ) -> None:
        self.settings = settings_in(description)
        self.vocabulary = Vocabulary(description["vocabulary"])
        self._graph = graph

    def batch_probabilities(self, inputs: Inputs) -> np.ndarray:
        return np.asarray(self._graph(inputs)["probabilities"])


def load(path: str | Path | None = None) -> ExportedReader:
    """Open an ONNX export on ONNX Runtime. With no path, or "bundled", ours."""
    return ExportedReader(*open_onnx(file_of(path, BUNDLED), "asreader"))
