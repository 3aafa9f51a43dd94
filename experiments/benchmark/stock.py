"""The baselines: both papers' architectures in stock Keras layers, with no tuning."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import layers, ops

from asreader_tf.settings import Settings as ClozeSettings
from carc_tf.layers.embedding import ALPHABET_SIZE
from carc_tf.layers.similarity import trilinear
from carc_tf.settings import Settings
from reader_core.layers.dropout import SequenceDropout
from reader_core.types import Inputs, Shape, Tensor

_SIDES = ("passage", "question")


def carc_inputs(inputs: Inputs) -> Inputs:
    """Every token has its own characters, where our batches have a table of distinct words."""
    expanded = {}
    for side in _SIDES:
        expanded[f"{side}_mask"] = inputs[side] > 0
        expanded[f"{side}_words"] = inputs["word_ids"][inputs[side]]
        expanded[f"{side}_chars"] = inputs["word_chars"][inputs[side]]
    return expanded


def carc(settings: Settings, vocabulary_size: int, vector_dim: int) -> keras.Model:
    """The `paper` recipe's model, with as many trainable weights."""
    units = settings.units
    inputs = {}
    for side in _SIDES:
        inputs[f"{side}_mask"] = keras.Input((None,), dtype="bool", name=f"{side}_mask")
        inputs[f"{side}_words"] = keras.Input((None,), dtype="int32", name=f"{side}_words")
        shape = (None, settings.word_chars)
        inputs[f"{side}_chars"] = keras.Input(shape, dtype="int32", name=f"{side}_chars")
    passage_mask, question_mask = masks = [inputs[f"{side}_mask"] for side in _SIDES]

    def drop(sequence: Tensor) -> Tensor:
        return layers.Dropout(1 - settings.keep_prob, noise_shape=(None, 1, None))(sequence)

    def dense(width: int, activation: str | None = None) -> layers.Dense:
        return layers.Dense(width, activation, use_bias=False)

    def bigru() -> layers.Bidirectional:
        return layers.Bidirectional(layers.GRU(units, return_sequences=True))

    def attend(scores: Tensor, mask: Tensor) -> Tensor:
        return ops.softmax(scores + _hidden(mask)[:, None, :])

    vectors = layers.Embedding(vocabulary_size + 1, vector_dim, trainable=False)
    spelling = _Spelling(settings)
    passage, question = (
        _joined([vectors(inputs[f"{side}_words"]), spelling(inputs[f"{side}_chars"])])
        for side in _SIDES
    )
    cosines = layers.Dot(2, normalize=True)([passage, question])
    passage *= ops.max(cosines + _hidden(question_mask)[:, None, :], axis=2, keepdims=True)

    stack, encoded = [bigru() for _ in range(settings.encoder_layers)], []
    for sequence, mask in zip((passage, question), masks, strict=True):
        outputs = [sequence]
        for layer in stack:
            outputs.append(layer(drop(outputs[-1]), mask=mask))
        encoded.append(_joined(outputs[1:]))
    passage, question = encoded

    affinity = _Trilinear()(drop(passage), drop(question))
    question = _joined([question, attend(ops.swapaxes(affinity, 1, 2), passage_mask) @ passage])
    attended = attend(affinity, question_mask) @ question
    passage = _joined([passage, attended, passage * attended[:, :, : passage.shape[2]]])

    matched = []
    for fused, mask in zip((passage, question), masks, strict=True):
        sequence = bigru()(drop(fused), mask=mask)
        scores = layers.Dot(2)([dense(units, "relu")(drop(sequence)) for _ in range(2)])
        joined = _joined([sequence, attend(scores * units**-0.5, mask) @ sequence])
        matched.append(bigru()(drop(joined * dense(4 * units, "sigmoid")(drop(joined))), mask=mask))
    passage, question = matched

    pooling = dense(1)(layers.Dense(units, "tanh")(drop(question)))
    state = attend(ops.swapaxes(pooling, 1, 2), question_mask) @ question  # (batch, 1, D)
    keys, query, vector = dense(units)(drop(passage)), dense(units), dense(1)

    def point(state: Tensor) -> Tensor:
        scores = vector(ops.tanh(keys + query(drop(state))))
        return attend(ops.swapaxes(scores, 1, 2), passage_mask)  # (batch, 1, T)

    start = point(state)
    state = bigru()(drop(start @ passage), initial_state=ops.split(state[:, 0], 2, axis=1))
    return _compiled(inputs, ops.concatenate([start, point(state)], axis=1), settings.clip_norm)


def asreader(settings: ClozeSettings, rows: int) -> keras.Model:
    """Its `is_answer` input marks the answer's occurrences, and it returns their attention."""
    inputs = {
        name: keras.Input((None,), dtype=dtype, name=name)
        for name, dtype in [("document", "int32"), ("is_answer", "float32"), ("question", "int32")]
    }
    embedding = layers.Embedding(rows, settings.embedding_dim, mask_zero=True)
    document, question = (
        layers.Bidirectional(layers.GRU(settings.units, return_sequences=name == "document"))(
            embedding(inputs[name])
        )
        for name in ("document", "question")
    )
    attention = ops.softmax(
        layers.Dot((2, 1))([document, question]) + _hidden(inputs["document"] > 0)
    )
    right = ops.sum(attention * inputs["is_answer"], axis=1)
    return _compiled(inputs, ops.stack([right, 1 - right], axis=1), settings.clip_norm)


def asreader_batch(inputs: Inputs, targets: np.ndarray) -> tuple[Inputs, np.ndarray]:
    is_answer = ((inputs["words"] == targets) & (inputs["document"] > 0)).astype(np.float32)
    stock_inputs = {
        "document": inputs["document"],
        "is_answer": is_answer,
        "question": inputs["question"],
    }
    return stock_inputs, np.zeros(len(targets), np.int32)


class _Trilinear(keras.Layer):
    def build(self, passage_shape: Shape) -> None:
        self.similarity = self.add_weight(shape=(3, passage_shape[2]))
        self.no_dropout = SequenceDropout(keep_prob=1)  # Keras's own has dropped the inputs

    def call(self, passage: Tensor, question: Tensor) -> Tensor:
        return trilinear(passage, question, self.similarity, self.no_dropout, training=False)


class _Spelling(layers.Layer):
    """The character BiGRU, on every token of the batch at once."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.width = 2 * settings.char_units
        self.characters = layers.Embedding(ALPHABET_SIZE, settings.char_dim, mask_zero=True)
        self.bigru = layers.Bidirectional(layers.GRU(settings.char_units))
        self.characters.build()
        self.bigru.build((None, None, settings.char_dim))
        self.built = True

    def call(self, chars: Tensor) -> Tensor:
        states = self.bigru(self.characters(ops.reshape(chars, (-1, chars.shape[2]))))
        return ops.reshape(states, (*ops.shape(chars)[:2], self.width))


def _hidden(mask: Tensor) -> Tensor:
    return (ops.cast(mask, "float32") - 1) * 1e9


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return ops.concatenate(list(parts), axis=-1)


def _compiled(inputs: dict[str, Tensor], output: Tensor, clip_norm: float) -> keras.Model:
    model = keras.Model(inputs, output)
    optimizer = keras.optimizers.Adam(global_clipnorm=clip_norm)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    return model
