"""A cell: one training run, and the id that its folder and its records go by."""

from dataclasses import dataclass
from typing import Any, Protocol

from experiments.sweeps import records
from reader_core.files import value_digest
from reader_core.training import loop
from reader_core.training.settings import TrainingSettings

# Every id holds these. Any other setting counts only when it is not at its default, so adding one
# orphans no record. Never add to them.
_ALWAYS_COUNTED = """
    steps batch_size pool_batches seed optimizer learning_rate schedule warmup_steps weight_decay
    clip_norm filter attention self_attention char_dim char_units word_chars units encoder_layers
    keep_prob join_encoder_layers affinity fuse_product self_attention_form token_features
    longest_answer train_passage_tokens train_question_tokens long_examples whole_passage_tokens
    window_tokens frequent_words max_words dev_words vector_dtype embedding_dim spare_vectors
    hide_names
"""


class Workload(Protocol):
    """A reader and its data."""

    identity: object  # a version of the architecture, and digests of the data
    description: dict[str, str]  # the data, in words
    keeps_models: bool  # whether its table needs each cell's best model, beside the record

    def task(self, settings: Any) -> loop.Task: ...

    def measure(self, run: loop.Run) -> records.Record: ...


@dataclass(frozen=True)
class Cell:
    label: str
    settings: TrainingSettings  # whose `steps` is set
    workload: Workload

    @property
    def id(self) -> str:
        """The same in every table, and at every budget unless the schedule depends on it."""
        defaults = type(self.settings)()
        counted = {
            name: value
            for name, value in self.settings.identity().items()
            if name in _ALWAYS_COUNTED.split() or value != getattr(defaults, name)
        }
        return value_digest(counted, self.workload.identity)[:12]

    @property
    def name(self) -> str:
        return f"{self.id}-{self.settings.steps}"
