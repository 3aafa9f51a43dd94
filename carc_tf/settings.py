"""CARC's settings, and the recipes that name sets of them."""

from dataclasses import dataclass, fields

from reader_core.errors import InputError
from reader_core.training.settings import TrainingSettings, choice, mapping, number


@dataclass(frozen=True, kw_only=True)
class Settings(TrainingSettings):
    """The defaults are the paper's values, and our reading of what it leaves open."""

    weight_decay: float = number(0.1, 0, 1)
    average_weights: float = number(0.9999, 0, 0.99999)

    # The switches of the paper's ablation
    filter: bool = True
    attention: str = choice("coattention", "bidaf")
    self_attention: bool = True

    # Layers of one's own, by the names that they are registered with Keras under, and any
    # further arguments for them, as in {"input_layer": {"rate": 0.2}}
    input_layer: str = ""
    filter_layer: str = ""
    encoder_layer: str = ""
    attention_layer: str = ""
    self_attention_layer: str = ""
    pointer_layer: str = ""
    layer_arguments: dict = mapping()  # noqa: RUF009

    # Sizes
    char_dim: int = number(8, 1, 1024)
    char_units: int = number(100, 1, 4096)
    word_chars: int = number(16, 1, 256)
    units: int = number(75, 1, 4096)
    encoder_layers: int = number(3, 1, 32)
    keep_prob: float = number(0.6, 0.01, 1)

    # Readings of the paper, and departures from it
    join_encoder_layers: bool = True
    affinity: str = choice("trilinear", "projected", "scaled", "plain")
    fuse_product: bool = True
    self_attention_form: str = choice("dot", "additive")
    pointer_form: str = choice("step", "passage")
    token_features: bool = False
    vary_case: float = number(0.0, 0, 1)  # the share of examples put in capitals or lower case
    longest_answer: int = number(0, 0)  # tokens; 0: no limit

    # Saying "no answer". Negatives are counted in shares of the answered questions.
    no_answer: bool = False
    near_negatives: float = number(0.3, 0, 4)  # likely passages of the question's own article
    far_negatives: float = number(0.1, 0, 4)  # passages of other articles

    # Lengths, in tokens
    train_passage_tokens: int = number(400, 1, 4000)
    train_question_tokens: int = number(50, 1, 1000)
    long_examples: str = choice("drop", "window")
    whole_passage_tokens: int = number(1000, 1, 4000)  # longer ones are read in windows
    window_tokens: int = number(200, 2, 4000)

    # Word vectors
    frequent_words: int = number(50_000, 0)
    max_words: int = number(0, 0)  # 0: no limit
    dev_words: bool = True
    vector_dtype: str = choice("float32", "int8")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, arguments in self.layer_arguments.items():
            if name not in OWN_LAYERS or not isinstance(arguments, dict):
                raise InputError(
                    f"layer_arguments must give an object to one of {', '.join(OWN_LAYERS)}, and "
                    f"not {arguments!r} to {name!r}"
                )


# These decide which weights a model has and what they mean, so fine-tuning can't change them.
ARCHITECTURE = (
    "filter",
    "attention",
    "self_attention",
    "char_dim",
    "char_units",
    "word_chars",
    "units",
    "encoder_layers",
    "join_encoder_layers",
    "affinity",
    "fuse_product",
    "self_attention_form",
    "pointer_form",
    "token_features",
    "vector_dtype",
)

OWN_LAYERS = tuple(setting.name for setting in fields(Settings) if setting.name.endswith("_layer"))

_PAPER = Settings(steps=50_000)
_FAST = Settings(
    weight_decay=0.0,
    average_weights=0.0,
    char_units=16,
    encoder_layers=2,
    join_encoder_layers=False,
    affinity="projected",
    token_features=True,
    keep_prob=0.9,
    learning_rate=0.003,
    schedule="cosine",
    warmup_steps=100,
    long_examples="window",
    vector_dtype="int8",
)
_CAREFUL = _FAST.changed(
    {
        "units": 90,
        "affinity": "plain",
        "no_answer": True,
        "vary_case": 0.1,
        "longest_answer": 21,  # which fits 99% of SQuAD's training answers
        "keep_prob": 0.8,
        "epochs": 14,
        "learning_rate": 0.002,
        "warmup_steps": 300,
        "weight_decay": 0.05,
        "average_weights": 0.999,
        "evaluate_every": 2_000,
        "train_passage_tokens": 200,
        "frequent_words": 60_000,
        "max_words": 95_000,
        "dev_words": False,
    }
)
RECIPES = {
    "fast": _FAST,
    "careful": _CAREFUL,
    "paper": _PAPER,
    "paper-literal": _PAPER.changed(
        {"optimizer": "adadelta", "weight_decay": 0, "average_weights": 0}
    ),
}

# What the recipes become when they start from a trained model.
FINE_TUNING = {
    name: recipe.changed({"long_examples": "window"}) for name, recipe in RECIPES.items()
}
FINE_TUNING["fast"] = _FAST.changed(
    {"learning_rate": 0.001, "batch_size": 16, "epochs": 3, "keep_prob": 0.8}
)
FINE_TUNING["careful"] = FINE_TUNING["fast"].changed({"no_answer": True, "vary_case": 0.1})
