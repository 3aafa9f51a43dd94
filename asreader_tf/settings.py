"""The Attention Sum Reader's settings and recipes."""

from dataclasses import dataclass
from typing import ClassVar

from reader_core.training.settings import TrainingSettings, number


@dataclass(frozen=True, kw_only=True)
class Settings(TrainingSettings):
    reader: ClassVar[str] = "asreader"

    embedding_dim: int = number(384, 1, 4096)
    units: int = number(384, 1, 4096)
    max_words: int = number(0, 0)  # 0: every word of the training set
    spare_vectors: int = number(512, 2, 100_000)  # for the words outside the vocabulary
    exact_words: bool = False  # if not, an unseen "Rose" is looked up as "rose"
    orthogonal_gates: bool = False  # if not, a GRU's three gates start as one orthogonal matrix

    # Departures from the paper
    token_features: bool = False
    hide_names: float = number(0.0, 0, 1)  # the chance that training treats a name as unseen


# The recipes once had these at their defaults, and a run that began so goes on so.
CORRECTED = ("exact_words", "orthogonal_gates")

_PAPER = Settings(
    exact_words=True,
    orthogonal_gates=True,
    batch_size=32,
    pool_batches=10,
    clip_norm=10,
    epochs=4,
    patience=2,
    checkpoint_seconds=30,
)
_CBT = _PAPER.changed({"evaluate_every": 1000, "checkpoint_every": 250})
_NEWS = _PAPER.changed({"evaluate_every": 5000, "checkpoint_every": 1000, "learning_rate": 0.0005})

RECIPES = {
    "fast": Settings(
        embedding_dim=64,
        units=64,
        max_words=10_000,
        exact_words=True,
        token_features=True,
        hide_names=0.7,
        batch_size=64,
        clip_norm=10,
        epochs=1,
        learning_rate=0.005,
        schedule="cosine",
        warmup_steps=50,
        evaluate_every=500,
        checkpoint_seconds=30,
    ),
    "cbt-ne": _CBT,
    "cbt-cn": _CBT.changed({"units": 256}),
    "cnn": _NEWS.changed({"embedding_dim": 128}),
    "dailymail": _NEWS.changed({"units": 512}),
}
