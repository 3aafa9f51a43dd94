"""The input layer (section 2.1)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from carc_reader.batches import ALPHABET_SIZE
from reader_core.layers.bigru import BiGRU
from reader_core.layers.gather import Embedding, rows_of
from reader_core.layers.initializers import Normal
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class InputEmbedding(keras.layers.Layer):
    """Joins each word's frozen vector to the final states of a BiGRU over its characters.

    word_ids (W,), word_chars (W, characters) -> (W, vector_dim + 2 * char_units)

    It sees each distinct word of a batch once. Word 0 is unknown and its frozen vector is zero.
    Character 0 is padding. An int8 table has one scale for each word.

    The table has `vocabulary_size` words in `vector_dtype`, which is float32 or int8. A character's
    vector has `char_dim` numbers.
    """

    def __init__(
        self,
        vocabulary_size: int,
        vector_dim: int,
        char_dim: int,
        char_units: int,
        vector_dtype: str = "float32",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.vector_dim = vocabulary_size, vector_dim
        self.char_dim, self.char_units, self.vector_dtype = char_dim, char_units, vector_dtype
        self.characters = Embedding(
            ALPHABET_SIZE,
            char_dim,
            embeddings_initializer=Normal(0.1),
            name="characters",
            dtype=self.dtype_policy,
        )
        self.spelling = BiGRU(
            char_units, return_sequences=False, name="spelling", dtype=self.dtype_policy
        )

    def build(self, word_ids_shape: Shape, word_chars_shape: Shape) -> None:
        rows = self.vocabulary_size + 1
        frozen = {"initializer": "zeros", "trainable": False, "autocast": False}
        self.table = self.add_weight(
            name="table", shape=(rows, self.vector_dim), dtype=self.vector_dtype, **frozen
        )
        self.scales = self.add_weight(name="scales", shape=(rows, 1), dtype="float32", **frozen)
        self.characters.build()
        self.spelling.build((*word_chars_shape, self.char_dim))

    def call(self, word_ids: Tensor, word_chars: Tensor) -> Tensor:
        frozen = ops.cast(rows_of(self.table, word_ids), "float32")
        frozen = frozen * rows_of(self.scales, word_ids)  # (W, vector_dim)
        spelled = self.spelling(self.characters(word_chars), word_chars > 0)  # (W, 2 * char_units)
        return ops.concatenate([ops.cast(frozen, spelled.dtype), spelled], axis=1)

    def set_vectors(self, vectors: np.ndarray) -> None:
        """Store (vocabulary_size, vector_dim) vectors."""
        table = np.pad(vectors, ((1, 0), (0, 0)))
        scales = np.ones((len(table), 1), np.float32)
        if self.vector_dtype == "int8":
            scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-12) / 127
            table = np.rint(table / scales)
        self.table.assign(table.astype(self.vector_dtype))
        self.scales.assign(scales)

    def get_vectors(self) -> np.ndarray:
        return (self.table.numpy() * self.scales.numpy())[1:]

    def compute_output_shape(self, word_ids_shape: Shape, word_chars_shape: Shape) -> Shape:
        return word_chars_shape[0], self.vector_dim + 2 * self.char_units

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "vocabulary_size": self.vocabulary_size,
            "vector_dim": self.vector_dim,
            "char_dim": self.char_dim,
            "char_units": self.char_units,
            "vector_dtype": self.vector_dtype,
        }
