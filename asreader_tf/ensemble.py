"""Ensembles: which readers to take, and the one Keras model that averages them."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import keras
from keras import ops

from asreader_tf.model import ASReader, ClozeModel
from asreader_tf.settings import Settings
from cloze_reader.corpus import Corpus, Data
from cloze_reader.reading import Opinion, accuracy, averaged, opinions
from reader_core import stored
from reader_core.errors import InputError
from reader_core.text.vocabulary import Vocabulary
from reader_core.types import Tensor

logger = logging.getLogger(__name__)

DEFAULT_SHARES = {"average": 0.7, "greedy": 1.0, "top-mean": 0.2}


@keras.saving.register_keras_serializable(package="asreader_tf")
class Ensemble(ClozeModel):
    """Averages its members' probabilities. Make one with `Ensemble.of`.

    `member_settings` has each member's settings as a dict. They all read text by `settings`, and
    share one vocabulary of `vocabulary_size` words.
    """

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
            ASReader(
                Settings(**stored.settings(saved_settings, Settings.reader)),
                vocabulary_size,
                name=f"member_{number}",
            )
            for number, saved_settings in enumerate(member_settings, start=1)
        ]
        self.finish()

    @classmethod
    def of(cls, readers: Sequence[ASReader]) -> Self:
        """Copy readers that were trained on the same data. Their sizes may differ."""
        lookups = {
            (reader.vocabulary.words, reader.settings.spare_vectors, reader.settings._folds_case)
            for reader in readers
        }
        if len(lookups) != 1:
            raise InputError(
                "an ensemble needs models with one vocabulary: train them on the same data, "
                "with the same max_words and spare_vectors, and in the same release"
            )
        member_settings = [dataclasses.asdict(reader.settings) for reader in readers]
        ensemble = cls(readers[0].settings, readers[0].vocabulary_size, member_settings)
        ensemble.take_vocabulary(readers[0].vocabulary)
        for member, reader in zip(ensemble.members, readers, strict=True):
            member.learn_from(reader)
        return ensemble

    def take_vocabulary(self, vocabulary: Vocabulary) -> None:
        """So that each member can be asked alone too."""
        super().take_vocabulary(vocabulary)
        for member in self.members:
            member.take_vocabulary(vocabulary)

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        return ops.mean(ops.stack([member(inputs) for member in self.members]), axis=0)

    def get_config(self) -> dict[str, Any]:
        member_settings = [dataclasses.asdict(member.settings) for member in self.members]
        return super().get_config() | {"member_settings": member_settings}


def choose_ensemble(
    models: Sequence[str | Path],
    dev: Data,
    *,
    test: Data | None = None,
    kind: str | None = None,
    method: str = "average",
    share: float | None = None,
) -> tuple[Ensemble, dict[str, Any]]:
    """Do what `asreader ensemble` does. Returns the ensemble, and its members and accuracy.

    models   The paths of readers that share a vocabulary
    dev      The questions that choose the members; `test` is only scored
    kind     "NE" or "CN", which a whole CBT needs
    method   "average", "greedy" or "top-mean"
    share    Of the models, the best to start from: by default 0.7, 1 or 0.2
    """
    if isinstance(models, str | Path) or not models:
        raise InputError("the models must be a list of paths")
    corpora = {"dev": Corpus.open(dev, "valid", kind)}
    corpora |= {"test": Corpus.open(test, "test", kind)} if test else {}
    readers = [ASReader.load(model) for model in models]
    on_dev = [opinions(reader, corpora["dev"]) for reader in readers]
    taken = choose(on_dev, corpora["dev"], method, share)
    for index, model in enumerate(models):
        dev_accuracy = accuracy(on_dev[index], corpora["dev"])
        outcome = "Kept" if index in taken else "Left out"
        logger.info("%s %s: %.1f on dev", outcome, model, dev_accuracy)
    members = [readers[index] for index in taken]
    joint = Ensemble.of(members)
    result: dict[str, Any] = {"members": [str(models[index]) for index in taken]}
    for name, corpus in corpora.items():
        result[f"{name}_accuracy"] = joint.accuracy(corpus)
        if method == "top-mean":  # the paper's row: the members' own accuracies, averaged
            result[f"{name}_mean_of_members"] = fmean(member.accuracy(corpus) for member in members)
    return joint, result


def choose(
    on_dev: Sequence[Sequence[Opinion]], dev: Corpus, method: str, share: float | None = None
) -> list[int]:
    """Which models to take, best first, given each one's opinions on the validation questions.

    All methods start from the best `share` of the models. `greedy` then keeps only those that raise
    the accuracy of the average.
    """
    if method not in DEFAULT_SHARES:
        raise InputError(f"the method must be one of {', '.join(DEFAULT_SHARES)}, not {method!r}")
    fewest = 2 if method == "average" and share is None else 1  # one model averages nothing
    share = DEFAULT_SHARES[method] if share is None else share
    if not 0 < share <= 1:
        raise InputError(f"the share must be over 0 and at most 1, not {share}")
    ranked = sorted(range(len(on_dev)), key=lambda model: -accuracy(on_dev[model], dev))
    ranked = ranked[: max(fewest, int(share * len(ranked) + 0.5))]
    if method != "greedy":
        return ranked
    taken: list[int] = []
    best = -1.0
    for model in ranked:
        trial = accuracy(averaged([on_dev[member] for member in [*taken, model]]), dev)
        if trial > best:
            taken, best = [*taken, model], trial
    return taken
