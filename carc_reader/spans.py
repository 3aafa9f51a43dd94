"""From a model's logits (batch, 2, T) to spans of tokens. `longest` is in tokens, and 0 is any."""

from collections.abc import Iterator

import numpy as np

_FENCE = 1_000.0


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def fenced(log_probs: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Scores that sum as before within a part, and to nothing likely across parts.

    `parts` (batch, T) numbers each token's, from left to right.
    """
    return log_probs + _FENCE * parts[:, None, :] * np.array([[1], [-1]])


def best_spans(log_probs: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first token, last token and probability of each example's likeliest span."""
    start, end = log_probs[:, 0], log_probs[:, 1]
    width = end.shape[1]
    longest = min(longest or width, width)
    best_end, reach = end.copy(), 1  # each start's best end among the next `reach` tokens
    while reach < longest:
        step = min(reach, longest - reach)
        best_end[:, :-step] = np.maximum(best_end[:, :-step], best_end[:, step:])
        reach += step
    scores = start + best_end
    first = scores.argmax(axis=1)
    ahead = np.arange(width) - first[:, None]
    last = np.where((ahead >= 0) & (ahead < longest), end, -np.inf).argmax(axis=1)
    return first, last, np.exp(scores.max(axis=1))


def distinct_spans(log_probs: np.ndarray, longest: int) -> Iterator[tuple[int, int, float]]:
    """One unpadded example's spans, likeliest first, each sharing no token with an earlier one."""
    start, end = log_probs
    scores = np.exp(np.minimum(start[:, None] + end, 0))
    scores = np.tril(np.triu(scores), (longest or len(end)) - 1)
    while True:
        first, last = divmod(int(scores.argmax()), len(scores))
        if not scores[first, last] > 0:
            return
        yield first, last, float(scores[first, last])
        scores[: last + 1, first:] = 0
