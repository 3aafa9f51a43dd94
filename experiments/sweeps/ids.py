"""What goes into a cell's id. It is frozen: an id moves only when the cell's own values do."""

import dataclasses

from reader_core import stored
from reader_core.files.digests import value_digest
from reader_core.training.settings import TrainingSettings

# Every id holds those of these that its reader has. Never add to them.
ALWAYS_COUNTED = """
    steps batch_size pool_batches seed optimizer learning_rate schedule warmup_steps weight_decay
    clip_norm filter attention self_attention char_dim char_units word_chars units encoder_layers
    keep_prob join_encoder_layers affinity fuse_product self_attention_form token_features
    longest_answer train_passage_tokens train_question_tokens long_examples whole_passage_tokens
    window_tokens frequent_words max_words dev_words vector_dtype embedding_dim spare_vectors
    hide_names
""".split()  # noqa: SIM905

# Any other is left out at the value that cells had before it, whatever its default is.
LEFT_OUT_AT = (
    stored.ADDED["carc"]
    | stored.ADDED["asreader"]
    | {
        "_folds_case": False,
        "skip_invisible": False,
        "exact_words": False,
        "orthogonal_gates": False,
    }
)

# Ids hold these whether or not they are settings.
_FIXED = {
    "carc": {"skip_invisible": True},
    "asreader": {"exact_words": True, "orthogonal_gates": True},
}


def id_of(settings: TrainingSettings, workload: object) -> str:
    """`workload` is a version of the architecture, and digests of the data."""
    # The default stands in for a setting of someone's own, until they list it above.
    defaults = {setting.name: setting.default for setting in dataclasses.fields(settings)}
    left_out_at = defaults | LEFT_OUT_AT
    counted = {
        name: value
        for name, value in (_FIXED[settings.reader] | settings.identity()).items()
        if name in ALWAYS_COUNTED or value != left_out_at[name]
    }
    return value_digest(counted, workload)[:12]
