"""Ensembles: which readers to take, and the one Keras model that averages them."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import keras
from keras import ops

from asreader_tf.corpus import Corpus
from asreader_tf.layers import answer_loss
from asreader_tf.model import ASReader, ClozeModel
from asreader_tf.reading import Opinion, accuracy, averaged
from asreader_tf.settings import Settings
from reader_core.errors import InputError
from reader_core.types import Tensor

DEFAULT_SHARES = {"average": 0.7, "greedy": 1.0, "top-mean": 0.2}


@keras.saving.register_keras_serializable(package="asreader_tf")
class Ensemble(ClozeModel):
    """Averages its members' probabilities. Make one with `Ensemble.of`."""

    def __init__(
        self,
        settings: Settings,
        vocabulary_size: int,
        member_settings: Sequence[dict[str, Any]],
        name: str = "ensemble",
        **kwargs: Any,
    ) -> None:
        super().__init__(settings, vocabulary_size, name=name, **kwargs)
        self.members = [
            ASReader(Settings(**own), vocabulary_size, name=f"member_{number}")
            for number, own in enumerate(member_settings, start=1)
        ]
        self.finish(answer_loss)

    @classmethod
    def of(cls, readers: Sequence[ASReader]) -> Self:
        """Copy readers that were trained on the same data. Their sizes may differ."""
        lookups = {
            (each.vocabulary.words, each.settings.spare_vectors, each.settings.exact_words)
            for each in readers
        }
        if len(lookups) != 1:
            raise InputError(
                "an ensemble needs models with one vocabulary: train them on the same data, "
                "with the same max_words, spare_vectors and exact_words"
            )
        member_settings = [dataclasses.asdict(reader.settings) for reader in readers]
        ensemble = cls(readers[0].settings, readers[0].vocabulary_size, member_settings)
        ensemble.vocabulary = readers[0].vocabulary
        for member, reader in zip(ensemble.members, readers, strict=True):
            member.learn_from(reader)
        return ensemble

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        return ops.mean(ops.stack([member.call(inputs) for member in self.members]), axis=0)

    def get_config(self) -> dict[str, Any]:
        own = [dataclasses.asdict(member.settings) for member in self.members]
        return super().get_config() | {"member_settings": own}


def choose(
    opinions: Sequence[Sequence[Opinion]], dev: Corpus, method: str, share: float | None = None
) -> list[int]:
    """Which models to take, best first, given each one's opinions on the validation questions.

    All methods start from the best `share` of the models. `greedy` then keeps only those that raise
    the accuracy of the average.
    """
    share = DEFAULT_SHARES[method] if share is None else share
    if not 0 < share <= 1:
        raise InputError(f"the share must be over 0 and at most 1, not {share}")
    ranked = sorted(range(len(opinions)), key=lambda model: -accuracy(opinions[model], dev))
    ranked = ranked[: max(1, int(share * len(ranked) + 0.5))]
    if method != "greedy":
        return ranked
    taken: list[int] = []
    best = -1.0
    for model in ranked:
        if (trial := accuracy(averaged([opinions[each] for each in [*taken, model]]), dev)) > best:
            taken, best = [*taken, model], trial
    return taken
