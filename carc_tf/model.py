"""CARC as a Keras model."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from carc_reader.data_files.making import as_examples
from carc_reader.examples import Example
from carc_reader.reader import Reader
from carc_tf import layers
from carc_tf.data import datasets, padding
from carc_tf.data.soft_labels import soft_loss
from carc_tf.metrics import F1, ExactMatch
from carc_tf.own_layers import make_layer
from carc_tf.settings import OWN_LAYERS, Settings
from carc_tf.spans import best_span, loss_against_none, span_loss, span_or_none_loss, with_no_answer
from reader_core.errors import InputError
from reader_core.layers import hardware
from reader_core.layers.dropout import masks_drawn_again, masks_from
from reader_core.layers.gather import rows_of
from reader_core.text.tokens import PATTERN
from reader_core.text.vectors import Vectors
from reader_core.text.vocabulary import Vocabulary
from reader_core.training.model import ReaderModel
from reader_core.types import Inputs, Shape, Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
class CARC(ReaderModel, Reader):
    """Picks the span of a passage that answers a question.

    Ask it with `answer`, `top_answers` or `answer_all`. Give `fit`, `evaluate` and `predict` the
    batches of `dataset`. `carc_tf.load` and `carc_tf.train` make one.

    settings          Its sizes and switches
    vocabulary_size   How many words have a frozen vector, of `vector_dim` numbers each
    token_pattern     The regular expression that finds a text's tokens

    >>> carc_tf.load().answer("Who met Bob?", "Ann met Bob.").answer
    'Ann'
    """

    settings_class = Settings
    frozen_weights = ("embedding/table", "embedding/scales")
    target_shape = (None, 2)
    is_batch_major = False  # a batch has its own table of words
    unread_inputs = ("offsets",)
    tokens_per_batch = 8_000
    batches_at_once = 2  # one batch's large products fill the gaps in another's loops

    def __init__(
        self,
        settings: Settings,
        vocabulary_size: int,
        vector_dim: int,
        token_pattern: str = PATTERN,
        name: str = "carc",
        **kwargs: Any,
    ) -> None:
        super().__init__(settings, vocabulary_size, name=name, **kwargs)
        self.vector_dim, self.token_pattern = vector_dim, token_pattern
        if hardware.gpus():  # where a batch takes the host's time, whatever its size
            self.tokens_per_batch, self.batches_at_once = 4 * self.tokens_per_batch, 1
        units, keep_prob = settings.units, settings.keep_prob
        layer = functools.partial(make_layer, settings)
        self.embedding = layer(
            "input_layer",
            layers.InputEmbedding,
            vocabulary_size,
            vector_dim,
            settings.char_dim,
            settings.char_units,
            settings.vector_dtype,
            name="input",
        )
        if settings.filter:
            self.filter = layer("filter_layer", layers.Filter, name="filter")
        self.encoder = layer(
            "encoder_layer",
            layers.Encoder,
            units,
            settings.encoder_layers,
            settings.join_encoder_layers,
            keep_prob,
            name="encoder",
        )
        if settings.attention == "coattention":
            self.attention = layer(
                "attention_layer",
                layers.Coattention,
                units,
                settings.affinity,
                settings.fuse_product,
                keep_prob,
                name="coattention",
            )
        else:
            self.attention = layer(
                "attention_layer", layers.AttentionFlow, units, keep_prob, name="attention_flow"
            )
        if settings.self_attention:
            self.passage_self_attention, self.question_self_attention = (
                layer(
                    "self_attention_layer",
                    layers.SelfAttention,
                    units,
                    settings.self_attention_form,
                    keep_prob,
                    name=f"{side}_self_attention",
                )
                for side in ("passage", "question")
            )
        pointer = layers.Pointer if settings.pointer_form == "step" else layers.PassagePointer
        self.pointer = layer("pointer_layer", pointer, units, keep_prob, name="pointer")
        if settings.no_answer:
            self.no_answer = layers.NoAnswer(units, keep_prob, name="no_answer")
        self.finish()

    def call(
        self,
        inputs: dict[str, Tensor],
        training: bool = False,
        return_attention: bool = False,
        return_logits: bool = False,
    ) -> Tensor:
        """Log-probabilities (batch, 2, T) of the start and the end, or their logits, and attention
        maps if asked. With `no_answer`, the starts sum to the chance that there is an answer."""
        passage_mask, question_mask = inputs["passage"] > 0, inputs["question"] > 0
        maps = {}

        with masks_from(None):  # a run has noise for each example, and this layer's rows are words
            words = self.embedding(inputs["word_ids"], inputs["word_chars"])  # (W, D)
        passage = rows_of(words, inputs["passage"])  # (batch, T, D)
        question = rows_of(words, inputs["question"])  # (batch, L, D)

        if self.settings.filter:
            passage, maps["filter"] = self.filter(passage, question, question_mask)

        # Both sides get the same dropout masks, so that a word looks the same in each.
        with masks_drawn_again(self.encoder) if training else contextlib.nullcontext():
            passage = self.encoder(
                passage, passage_mask, inputs.get("passage_features"), training=training
            )
        question = self.encoder(
            question, question_mask, inputs.get("question_features"), training=training
        )

        passage, question, maps["attention"] = self.attention(
            passage, question, passage_mask, question_mask, training=training
        )  # (batch, T, 2 * units), (batch, L, 2 * units)

        if self.settings.self_attention:
            passage, maps["self_attention"] = self.passage_self_attention(
                passage, passage_mask, training=training
            )
            question, _ = self.question_self_attention(question, question_mask, training=training)

        sides = passage, question, passage_mask, question_mask
        scores = self.pointer(*sides, training=training, return_logits=True)  # (batch, 2, T)
        if self.settings.no_answer:
            scores = self.no_answer(*sides, scores, training=training)
        scores = scores if return_logits else self._log_probs(scores)
        return (scores, maps) if return_attention else scores

    def dataset(
        self, examples: Sequence[Example], batch_size: int | None = None, training: bool = True
    ) -> Any:
        """Batches for Keras: a `tf.data.Dataset`, or a `PyDataset` on PyTorch.

        They have the `examples` that teach something, `batch_size` at a time. `fit` gets them
        reshuffled and varied in every epoch, and `evaluate` as they are. With `training=False` they
        are for `predict`: every example in order, a long passage as its likeliest window.
        """
        settings = self.settings
        if batch_size is not None:
            settings = settings.changed({"batch_size": batch_size})
        if not (examples := as_examples(examples)):
            raise InputError("there are no examples to make a dataset of")
        if training:
            return self.dataset_of(datasets.with_targets(self, examples, settings))
        answered = functools.partial(self.dataset, examples, batch_size)
        return self.dataset_of(datasets.in_order(self, examples, settings), answered)

    @property
    def own_loss(self) -> Callable:
        return span_or_none_loss if self.settings.no_answer else span_loss

    def compute_output_shape(self, input_shape: dict[str, Shape]) -> Shape:
        return input_shape["passage"][0], 2, input_shape["passage"][1]

    def training_losses(self, inputs: dict[str, Tensor], targets: Tensor) -> Tensor:
        loss = loss_against_none if self.settings.no_answer else span_loss
        read = {name: inputs[name] for name in self.batch_specs}
        logits = self(read, training=True, return_logits=True)
        if "soft_labels" in inputs:
            return loss(targets, logits) + soft_loss(inputs["soft_labels"], logits)
        return loss(targets, logits)

    @property
    def replayable(self) -> bool:
        # Someone's own code may do anything, and `keras.remat` saves random states on the host.
        has_own_layer = any(getattr(self.settings, name) for name in OWN_LAYERS)
        is_ours = type(self) is CARC and not has_own_layer
        return is_ours and self.settings.self_attention_form == "dot"

    def padded(self, inputs: Inputs) -> Inputs:
        return padding.padded(inputs)

    def named_outputs(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        logits = self(inputs, return_logits=True)
        return {"log_probs": self._log_probs(logits), "logits": logits}

    def _log_probs(self, logits: Tensor) -> Tensor:
        return with_no_answer(logits) if self.settings.no_answer else ops.log_softmax(logits)

    @property
    def calibration(self) -> list[float] | None:
        return self.no_answer.calibration.numpy().tolist() if self.settings.no_answer else None

    def batch_logits(self, inputs: Inputs) -> np.ndarray:
        return self.infer(self.named_outputs, inputs)["logits"]

    def named_metrics(self) -> dict[str, keras.Metric]:
        longest = self.settings.longest_answer
        return {"exact_match": ExactMatch(longest), "f1": F1(longest)}

    def description(self) -> dict[str, Any]:
        fields = {"token_pattern": self.token_pattern, "calibration": self.calibration}
        return super().description() | fields

    def read(self, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """The log-probabilities, then the best span's first token, last token and probability."""
        log_probs = self(inputs)
        return log_probs, *best_span(log_probs, self.settings.longest_answer)

    def inspect(self, inputs: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        return self(inputs, return_attention=True)

    def predict_step(self, data: Any) -> dict[str, Tensor]:
        """Each best answer's `start` and `end` in its context, in characters, and its `score`."""
        inputs, _, _ = keras.utils.unpack_x_y_sample_weight(data)
        log_probs, first, last, score = self.read(inputs)
        if self.settings.no_answer:
            score = self.no_answer.chance(score, ops.logsumexp(log_probs[:, 0], axis=1))
        tokens = ops.expand_dims(ops.stack([first, last], axis=1), 1)  # (batch, 1, 2)
        edges = ops.take_along_axis(inputs["offsets"], tokens, axis=1)
        return {"start": edges[:, 0, 0], "end": edges[:, 0, 1], "score": score}

    @classmethod
    def with_vectors(cls, settings: Settings, vectors: Vectors, pattern: str = PATTERN) -> "CARC":
        model = cls(settings, len(vectors.words), vectors.table.shape[1], pattern)
        model.vocabulary = Vocabulary(vectors.words)
        model.embedding.set_vectors(vectors.table)
        return model

    @property
    def batch_specs(self) -> dict[str, keras.InputSpec]:
        return datasets.batch_specs(self.settings)

    def get_config(self) -> dict[str, Any]:
        arguments = {"vector_dim": self.vector_dim, "token_pattern": self.token_pattern}
        return super().get_config() | arguments
