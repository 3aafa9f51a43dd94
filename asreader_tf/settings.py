"""The Attention Sum Reader's settings and recipes."""

from dataclasses import dataclass
from typing import ClassVar

from reader_core.training.settings import TrainingSettings, number


@dataclass(frozen=True, kw_only=True)
class Settings(TrainingSettings):
    """The defaults are the paper's values for CBT's named entities."""

    reader: ClassVar[str] = "asreader"

    batch_size: int = number(32, 1, 100_000)
    pool_batches: int = number(10, 1)
    clip_norm: float = number(10.0, 1e-6)

    embedding_dim: int = number(384, 1, 4096)
    units: int = number(384, 1, 4096)
    max_words: int = number(0, 0)  # 0: every word of the training set
    spare_vectors: int = number(512, 2, 100_000)  # for the words outside the vocabulary

    # Departures from the paper
    token_features: bool = False
    hide_names: float = number(0.0, 0, 1)  # the chance that training treats a name as unseen

    _folds_case: bool = False  # only in older models, which look an unseen "Rose" up as "rose"


_PAPER = Settings(epochs=4, patience=2)
_CBT = _PAPER.changed({"evaluate_every": 1000, "checkpoint_every": 250})
_NEWS = _PAPER.changed({"evaluate_every": 5000, "checkpoint_every": 1000, "learning_rate": 0.0005})

RECIPES = {
    "fast": Settings(
        embedding_dim=64,
        units=64,
        max_words=10_000,
        token_features=True,
        hide_names=0.7,
        batch_size=64,
        pool_batches=50,
        epochs=1,
        learning_rate=0.005,
        schedule="cosine",
        warmup_steps=50,
        evaluate_every=500,
    ),
    "cbt-ne": _CBT,
    "cbt-cn": _CBT.changed({"units": 256}),
    "cnn": _NEWS.changed({"embedding_dim": 128}),
    "dailymail": _NEWS.changed({"units": 512}),
}

# These decide which weights a model has and what they mean, so fine-tuning can't change them.
ARCHITECTURE = "embedding_dim", "units", "max_words", "spare_vectors", "token_features"

# What the recipes become when they start from a trained model.
FINE_TUNING = RECIPES | {
    "fast": RECIPES["fast"].changed({"learning_rate": 0.001, "batch_size": 32})
}
