"""The Attention Sum Reader as a Keras model."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from asreader_tf import datasets
from asreader_tf.layers import AttentionSum, OrthogonalGates, answer_loss
from asreader_tf.settings import Settings
from cloze_reader import exported
from cloze_reader.batches import FEATURES, Batcher
from cloze_reader.corpus import Corpus, Data
from cloze_reader.reader import Reader
from reader_core.errors import require_path
from reader_core.layers.bigru import BiGRU
from reader_core.layers.gather import Embedding
from reader_core.layers.initializers import Uniform
from reader_core.model_names import file_of, is_onnx
from reader_core.training.model import ReaderModel
from reader_core.types import Inputs, Shape, Tensor

BUNDLED = exported.BUNDLED.with_suffix(".keras")

BATCH_SPECS = {
    "candidates": keras.InputSpec("bool", (None, None)),  # where each candidate first occurs
    "document": keras.InputSpec("int32", (None, None)),  # rows of the embedding table
    "features": keras.InputSpec("float32", (None, None, FEATURES)),
    "question": keras.InputSpec("int32", (None, None)),
    "words": keras.InputSpec("int32", (None, None)),  # where each token's text first occurs
}


class ClozeModel(ReaderModel, Reader):
    """What a single reader and an ensemble can both do. A subclass gives `call`."""

    settings_class = Settings
    target_shape = (None, 1)

    @property
    def batch_specs(self) -> dict[str, keras.InputSpec]:
        return BATCH_SPECS

    @classmethod
    def load(cls, path: str | Path | None = None) -> Self:
        return super().load(file_of(path, BUNDLED))

    def dataset(
        self, questions: Data | Corpus, batch_size: int | None = None, training: bool = True
    ) -> Any:
        """Batches for Keras, of `batch_size` questions or so. `fit` gets them reshuffled and
        augmented in every epoch, and `evaluate` as they are. With `training=False` they are in
        order and have no targets, for `predict`."""
        corpus, settings = Corpus.open(questions), self.settings
        if batch_size is not None:
            settings = settings.changed({"batch_size": batch_size})
        batcher = Batcher(corpus, self.vocabulary, settings)
        if training:
            return self.dataset_of(datasets.with_targets(batcher, settings))
        answered = functools.partial(self.dataset, corpus, batch_size)
        return self.dataset_of(datasets.in_order(batcher, settings), answered)

    @property
    def own_loss(self) -> Callable:
        return answer_loss

    def compute_output_shape(self, input_shape: dict[str, Shape]) -> Shape:
        return input_shape["document"]

    def read(self, inputs: dict[str, Tensor]) -> Tensor:
        return self(inputs)

    def named_outputs(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"probabilities": self(inputs)}

    def batch_probabilities(self, inputs: Inputs) -> np.ndarray:
        return self.infer(self.read, inputs)

    def named_metrics(self) -> dict[str, keras.Metric]:
        return {"accuracy": keras.metrics.SparseCategoricalAccuracy("accuracy")}

    def compute_metrics(
        self, x: dict[str, Tensor], y: Tensor, y_pred: Tensor, sample_weight: Tensor = None
    ) -> dict[str, Tensor]:
        """Only a candidate can be the answer, so metrics see no other word's probability."""
        return super().compute_metrics(x, y, ops.where(x["candidates"], y_pred, 0.0), sample_weight)

    def predict_step(self, data: Any) -> dict[str, Tensor]:
        """The `position` where each likeliest candidate first occurs, and its `score`."""
        inputs, _, _ = keras.utils.unpack_x_y_sample_weight(data)
        scores = ops.where(inputs["candidates"], self(inputs), -1.0)
        return {"position": ops.argmax(scores, axis=1), "score": ops.relu(ops.max(scores, axis=1))}


@keras.saving.register_keras_serializable(package="asreader_tf")
class ASReader(ClozeModel):
    """Fills the gap in a question with one word of the document. `asreader_tf.load` and
    `asreader_tf.train` make one.

    settings          Its sizes and switches
    vocabulary_size   How many words have a vector of their own

    >>> asreader_tf.load().answer("Then ___ left.", "Ann met Bob.", ["Ann", "Bob"]).score
    """

    def __init__(
        self, settings: Settings, vocabulary_size: int, name: str = "asreader", **kwargs: Any
    ) -> None:
        super().__init__(settings, vocabulary_size, name=name, **kwargs)
        self.embedding = Embedding(
            1 + vocabulary_size + settings.spare_vectors,
            settings.embedding_dim,
            embeddings_initializer=Uniform(0.1),
            name="embedding",
        )
        start = OrthogonalGates()
        starts: dict[str, Any] = {"kernel_initializer": start, "recurrent_initializer": start}
        self.document_encoder = BiGRU(settings.units, name="document_encoder", **starts)
        self.question_encoder = BiGRU(
            settings.units, return_sequences=False, name="question_encoder", **starts
        )
        self.attention_sum = AttentionSum(name="attention_sum")
        self.finish()

    @property
    def unread_inputs(self) -> tuple[str, ...]:
        return ("candidates",) if self.settings.token_features else ("candidates", "features")

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        """(batch, T): each word's probability, at the position where it first occurs."""
        document_mask, question_mask = inputs["document"] > 0, inputs["question"] > 0

        document = self.embedding(inputs["document"])  # (batch, T, embedding_dim)
        if self.settings.token_features:
            features = ops.cast(inputs["features"], document.dtype)
            document = ops.concatenate([document, features], axis=2)
        document = self.document_encoder(document, document_mask)  # (batch, T, 2 * units)

        question = self.embedding(inputs["question"])  # (batch, L, embedding_dim)
        question = self.question_encoder(question, question_mask)  # (batch, 2 * units)

        return self.attention_sum(document, question, inputs["words"], document_mask)

    def compute_output_spec(self, inputs: dict[str, Tensor]) -> keras.KerasTensor:
        return keras.KerasTensor(inputs["document"].shape, "float32")


def load(path: str | Path | None = None) -> ClozeModel | exported.ExportedReader:
    """Load a reader or an ensemble from a `.keras` file, a run folder or an ONNX export. With no
    path, or "bundled", ours."""
    if path is not None and is_onnx(require_path(path, "model")):
        return exported.load(path)
    return ClozeModel.load(path)
