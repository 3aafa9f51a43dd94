"""Looking rows up in a frozen table."""

import keras
from keras import ops

from reader_core.types import Tensor


def rows_of(table: keras.Variable, rows: Tensor) -> Tensor:
    if keras.backend.backend() != "tensorflow":
        return ops.take(table, rows, axis=0)
    import tensorflow as tf

    # From the variable itself: the gather from its tensor has no int8 kernel on a GPU.
    return tf.gather(table.value, rows)
