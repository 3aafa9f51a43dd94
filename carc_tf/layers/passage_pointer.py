"""Another reading of the output layer (section 2.6), whose BiGRU runs over the passage."""

from typing import Any

import keras
from keras import ops

from carc_tf.layers.pointer import Pointer
from reader_core.layers.bigru import BiGRU
from reader_core.layers.dense import Dense
from reader_core.types import Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class PassagePointer(Pointer):
    """A `Pointer` whose end can tell how far it is from the start.

    Before it points at the end, a BiGRU reads the passage with each word's chance of being the
    start. It is made as, takes and returns what `Pointer` does.
    """

    def __init__(self, units: int, keep_prob: float = 1.0, **kwargs: Any) -> None:
        super().__init__(units, keep_prob, **kwargs)
        self.after_start = BiGRU(units, keep_prob, name="after_start", dtype=self.dtype_policy)
        self.end_keys = Dense(units, use_bias=False, name="end_keys", dtype=self.dtype_policy)

    def build(self, passage_shape: Shape) -> None:
        super().build(passage_shape)
        self.after_start.build((None, None, 2 * passage_shape[2] + 1))
        self.end_keys.build((None, 2 * self.units))

    def keys_of_end(
        self, keys: Tensor, start: Tensor, passage: Tensor, passage_mask: Tensor, training: bool
    ) -> Tensor:
        chances = ops.cast(ops.softmax(start), passage.dtype)[:, :, None]  # (batch, T, 1)
        pieces = [passage, chances * passage, chances]
        after_start = self.after_start(pieces, passage_mask, training=training, spared=1)
        return keys + self.end_keys(self.dropout(after_start, training=training))
