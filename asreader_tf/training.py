"""Training the Attention Sum Reader."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from asreader_tf.model import ASReader
from asreader_tf.settings import ARCHITECTURE, FINE_TUNING, RECIPES, Settings
from asreader_tf.training_set import hold_out, trainable_rows
from cloze_reader.batches import Batcher
from cloze_reader.corpus import Corpus, Data
from cloze_reader.questions import ENTITY_PREFIX, GAP
from cloze_reader.reading import dev_scores, opinions, require_answers
from reader_core.text.vocabulary import Vocabulary
from reader_core.training import fine_tuning, loop
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import from_recipe, with_steps
from reader_core.training.trainer import Task, open_devices


def train(
    train: Data,
    out: str | Path,
    *,
    dev: Data | None = None,
    kind: str | None = None,
    recipe: str = "fast",
    steps: int | None = None,
    settings: Mapping[str, object] | None = None,
    init: str | Path | None = None,
) -> loop.Run:
    """Do what `asreader train` does, and return the finished run.

    train      Questions with answers, or a path to them. Of a whole data set, its training split
    out        The run folder. If it holds this run already, the run goes on
    dev        The questions that pick the best model; by default the last tenth of `train`
    kind       "NE" or "CN", which a whole CBT needs
    recipe     The name of one of `RECIPES`
    steps      In place of the recipe's length
    settings   Changes to the recipe's settings, by name
    init       A model to fine-tune: its file or run folder, or "bundled"

    >>> train("data/sample-cbt", "runs/mine", kind="NE", init="bundled").best["dev"]["accuracy"]
    """
    changes, folder = with_steps(settings, steps), RunFolder(out)
    chosen = from_recipe(FINE_TUNING if init else RECIPES, recipe, changes)
    chosen = folder.settings_for(chosen, recipe, changes, init)
    devices = open_devices(chosen)

    dev_corpus = None if dev is None else Corpus.open(dev, "valid", kind)  # it fails sooner
    initial, begun = fine_tuning.models_to_start_from(folder, init, ASReader.load)
    if initial and not begun:
        chosen = fine_tuning.with_architecture_of(initial, chosen, ARCHITECTURE, changes)
        chosen = dataclasses.replace(chosen, _folds_case=initial.settings._folds_case)
    task = make_task(Corpus.open(train, "train", kind), dev_corpus, chosen, initial, begun)
    return loop.train(task, chosen.for_examples(len(task.lengths)), folder, devices)


def make_task(
    corpus: Corpus,
    dev: Corpus | None,
    settings: Settings,
    initial: ASReader | None = None,
    begun: ASReader | None = None,
) -> Task:
    """With no `dev`, a stretch of the corpus is held out, and its own words stay unseen.

    The vocabulary is that of the model which the run has `begun` with, or of the `initial` one.
    """
    known = np.arange(len(corpus.words))
    if dev is None:
        corpus, dev = hold_out(corpus)
        known = np.flatnonzero(corpus.counts)
    require_answers(dev)
    rows = trainable_rows(corpus)
    source = begun or initial
    vocabulary = source.vocabulary if source else _vocabulary(corpus, known, settings.max_words)
    batcher = Batcher(corpus, vocabulary, settings)

    def make_model() -> ASReader:
        model = ASReader(settings, len(vocabulary))
        model.vocabulary = vocabulary
        if initial:
            fine_tuning.take_weights(model, initial)
        return model

    data = {"training data": corpus.digest, "dev data": dev.digest}
    if initial:
        data["initial model"] = fine_tuning.digest_of(initial)
    return Task(
        make_model,
        corpus.lengths[rows],
        make_batch=lambda indices, draws: batcher.batch(rows[indices], draws),
        evaluate=lambda model: dev_scores(opinions(model, dev), dev),
        metric="accuracy",
        data=data,
        fine_tunes=initial is not None,
    )


def _vocabulary(corpus: Corpus, known: np.ndarray, max_words: int) -> Vocabulary:
    """The most frequent words, and always the gap and the entity markers."""
    ranked = (
        corpus.words[index] for index in known[np.argsort(-corpus.counts[known], kind="stable")]
    )
    return Vocabulary(
        word
        for rank, word in enumerate(ranked)
        if not max_words or rank < max_words or word == GAP or word.startswith(ENTITY_PREFIX)
    )
