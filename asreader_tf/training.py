"""Training the Attention Sum Reader."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from asreader_tf.model import ASReader
from asreader_tf.settings import RECIPES, Settings
from asreader_tf.training_set import hold_out, trainable_rows
from cloze_reader.batches import Batcher
from cloze_reader.corpus import Corpus, Data
from cloze_reader.questions import ENTITY_PREFIX, GAP
from cloze_reader.reading import dev_scores, opinions, require_answers
from reader_core.text.vocabulary import Vocabulary
from reader_core.training import loop
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import from_recipe, with_steps


def train(
    train: Data,
    out: str | Path,
    *,
    dev: Data | None = None,
    kind: str | None = None,
    recipe: str = "fast",
    steps: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> loop.Run:
    """Do what `asreader train` does. Of a whole data set it takes the right split, and `kind`."""
    changes, folder = with_steps(settings, steps), RunFolder(out)
    chosen = folder.settings_for(from_recipe(RECIPES, recipe, changes), recipe, changes)
    devices = loop.open_devices(chosen)
    dev_corpus = None if dev is None else Corpus.open(dev, "valid", kind)  # it fails sooner
    vocabulary = ASReader.load(path).vocabulary if (path := folder.model_begun_with()) else None
    task = make_task(Corpus.open(train, "train", kind), dev_corpus, chosen, vocabulary)
    return loop.train(task, chosen.for_examples(len(task.lengths)), folder, devices)


def make_task(
    corpus: Corpus, dev: Corpus | None, settings: Settings, begun_with: Vocabulary | None = None
) -> loop.Task:
    """With no `dev`, a stretch of the corpus is held out, and its own words stay unseen."""
    known = np.arange(len(corpus.words))
    if dev is None:
        corpus, dev = hold_out(corpus)
        known = np.flatnonzero(corpus.counts)
    require_answers(dev)
    rows = trainable_rows(corpus)
    vocabulary = begun_with or _vocabulary(corpus, known, settings.max_words)
    batcher = Batcher(corpus, vocabulary, settings)

    def make_model() -> ASReader:
        model = ASReader(settings, len(vocabulary))
        model.vocabulary = vocabulary
        return model

    return loop.Task(
        make_model,
        corpus.lengths[rows],
        make_batch=lambda indices, draws: batcher.batch(rows[indices], draws),
        evaluate=lambda model: dev_scores(opinions(model, dev), dev),
        metric="accuracy",
        data={"training data": corpus.digest, "dev data": dev.digest},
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
