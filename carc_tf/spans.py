"""From the pointer's scores (batch, 2, T) to a loss, and to spans of tokens, inside Keras."""

import keras
from keras import ops

from reader_core.layers.gather import pick_scores
from reader_core.layers.masking import hide_padding
from reader_core.types import Tensor


@keras.saving.register_keras_serializable(package="carc_tf")
def span_loss(targets: Tensor, logits: Tensor) -> Tensor:
    """-log p_start - log p_end for each example. `targets` is (batch, 2).

    Log-probabilities are logits too, so it takes either.
    """
    return -_score_of(targets, ops.log_softmax(logits))


def _score_of(spans: Tensor, scores: Tensor) -> Tensor:
    """(batch,): the score of each span's start, plus that of its end."""
    of_starts, of_ends = ops.unstack(scores, 2, axis=1)
    return pick_scores(of_starts, spans[:, 0]) + pick_scores(of_ends, spans[:, 1])


def with_no_answer(logits: Tensor) -> Tensor:
    """Log-probabilities whose starts sum to the chance that there is an answer."""
    start, end = ops.unstack(ops.log_softmax(logits), 2, axis=1)
    return ops.stack([start - ops.softplus(-_answerable(logits))[:, None], end], axis=1)


def loss_against_none(targets: Tensor, logits: Tensor) -> Tensor:
    """-log p of each example's span, or of "no answer", whose logit is 0 and target -1."""
    right = ops.where(targets[:, 0] < 0, 0.0, _score_of(targets, logits))
    return ops.softplus(_answerable(logits)) - right


@keras.saving.register_keras_serializable(package="carc_tf")
def span_or_none_loss(targets: Tensor, log_probs: Tensor) -> Tensor:
    """`loss_against_none` for Keras, which has only what `with_no_answer` gives."""
    log_answerable = ops.minimum(ops.logsumexp(log_probs[:, 0], axis=1), -1e-6)
    log_none = ops.log(-ops.expm1(log_answerable))
    return loss_against_none(targets, log_probs - log_none[:, None, None] / 2)


def _answerable(logits: Tensor) -> Tensor:
    """(batch,) log-odds of all spans together against none."""
    return ops.sum(ops.logsumexp(logits, axis=2), axis=1)


def span_scores(log_probs: Tensor, longest: int) -> Tensor:
    """(batch, start, end) log-probabilities of the spans of up to `longest` tokens, or any if 0."""
    positions = ops.arange(ops.shape(log_probs)[2], dtype="int32")
    reach = positions[None, :] - positions[:, None]  # end - start
    allowed = ops.logical_and(reach >= 0, reach < longest) if longest else reach >= 0
    # Not `log_probs[:, 0, :, None]`: TensorFlow's optimiser drops that new axis after a stack.
    start, end = ops.unstack(log_probs, 2, axis=1)
    return hide_padding(ops.expand_dims(start, 2) + ops.expand_dims(end, 1), allowed)


def best_span(log_probs: Tensor, longest: int) -> tuple[Tensor, Tensor, Tensor]:
    """The first token, last token and probability of each example's likeliest span."""
    batch_size, _, width = ops.shape(log_probs)
    scores = ops.reshape(span_scores(log_probs, longest), (batch_size, -1))
    best = ops.argmax(scores, axis=1)
    return best // width, best % width, ops.exp(ops.max(scores, axis=1))
