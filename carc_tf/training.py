"""Training and fine-tuning CARC."""

import functools
import hashlib
import logging
import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from carc_reader.corpus import NO_ANSWER, Corpus, examples_digest
from carc_reader.data_files.making import as_examples
from carc_reader.data_files.questions import read_examples
from carc_reader.examples import Example
from carc_tf.bundled_model import NAMED, load
from carc_tf.data import repairs
from carc_tf.data.soft_labels import SoftLabels
from carc_tf.data.training_set import TrainingSet
from carc_tf.evaluation import Evaluation
from carc_tf.model import CARC
from carc_tf.settings import ARCHITECTURE, FINE_TUNING, INHERITED, RECIPES, Settings
from carc_tf.word_vectors import choose_vectors
from reader_core.errors import InputError
from reader_core.files.cache import cached
from reader_core.files.digests import file_digest, value_digest
from reader_core.text.tokens import PATTERN
from reader_core.text.vectors import Vectors
from reader_core.text.vocabulary import Vocabulary
from reader_core.training import loop
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import from_recipe, with_steps

logger = logging.getLogger(__name__)

Data = str | os.PathLike[str] | Sequence[Example]

_FEWEST_STEPS = 30
_PREPARATION_VERSION = 3


def train(
    train: Data,
    out: str | Path,
    *,
    dev: Data | None = None,
    vectors: str | Path | None = None,
    recipe: str = "fast",
    steps: int | None = None,
    settings: Mapping[str, object] | None = None,
    init: str | Path | None = None,
) -> loop.Run:
    """Do what `carc train` does. `settings` change the recipe's; `init` is a model to fine-tune."""
    changes, folder = with_steps(settings, steps), RunFolder(out)
    chosen = from_recipe(FINE_TUNING if init else RECIPES, recipe, changes)
    chosen = folder.settings_for(chosen, f"{recipe}, fine-tuning" if init else recipe, changes)
    devices = loop.open_devices(chosen)

    examples, dev_examples = _examples(train), None if dev is None else _examples(dev)
    begun = load(path) if (path := folder.model_begun_with()) else None
    # A named model may have been replaced since the run began, and it is no longer needed.
    initial = load(init) if init and not (begun and init in NAMED) else None
    if initial and not begun:
        chosen = _with_architecture_of(initial, chosen, changes)
    vectors = Path(vectors) if vectors else None
    task = make_task(examples, dev_examples, vectors, chosen, initial, begun=begun)

    budget = chosen.for_examples(len(task.lengths))
    if not chosen.steps and "epochs" not in changes:  # two epochs of a small file teach nothing
        budget = budget.changed({"steps": max(budget.steps, _FEWEST_STEPS)})
    return loop.train(task, budget, folder, devices)


def make_task(
    examples: Sequence[Example],
    dev: Sequence[Example] | None,
    vectors_path: Path | None,
    settings: Settings,
    initial: CARC | None = None,
    soft_labels: SoftLabels | None = None,
    begun: CARC | None = None,
) -> loop.Task:
    """With no `dev`, a part of the examples is held out. `soft_labels` has a row for each.

    A run that has `begun` takes its vocabulary and frozen vectors from that model.
    """
    pattern = source.token_pattern if (source := begun or initial) else PATTERN
    corpus = _corpus_of(examples, pattern)
    listed = repairs.report(examples, TrainingSet(corpus, settings, examples))
    if dev is None:
        kept, held = hold_out(examples, corpus.answers[:, 0] != NO_ANSWER, settings.seed)
        examples, dev = [examples[row] for row in kept], [examples[row] for row in held]
        corpus, dev_corpus = corpus.only(kept), corpus.only(held)
        soft_labels = soft_labels and SoftLabels(*(each[kept] for each in soft_labels))
    else:
        dev = [each for each in dev if each.answers or (each.unanswerable and settings.no_answer)]
        dev_corpus = _corpus_of(dev, pattern)
    if not any(example.answers for example in dev):
        raise InputError("the dev data has no question with an answer")
    if not len((usable := TrainingSet(corpus, settings, examples, soft_labels)).rows):
        raise InputError("nothing is left to train on once some is held out: give dev data")
    usable.add_negatives()

    data = {"training data": examples_digest(examples), "dev data": examples_digest(dev)}
    if settings.no_answer:
        data["titles or marks"] = value_digest([(x.title, x.unanswerable) for x in examples])
    if soft_labels:
        data["soft labels"] = _arrays_digest(soft_labels)
    if initial:
        data["initial model"] = _arrays_digest(each.numpy() for each in initial.trainable_weights)
    if begun:
        vocabulary, make_model = begun.vocabulary, functools.partial(begun.copy, settings)
    else:
        words = corpus.words_by_frequency()
        words += dev_corpus.words_by_frequency() if settings.dev_words else []
        vectors = choose_vectors(vectors_path, words, settings, initial)
        data["word vectors"] = value_digest(vectors.words, _arrays_digest([vectors.table]))
        vocabulary = Vocabulary(vectors.words)
        make_model = functools.partial(_new_model, settings, vectors, pattern, initial)
    if vectors_path:
        data["word vectors file"] = file_digest(vectors_path)
    return loop.Task(
        make_model,
        usable.lengths,
        functools.partial(usable.batch, usable.batcher(vocabulary)),
        Evaluation(dev, dev_corpus, settings.no_answer),
        "f1",
        data,
        notes={repairs.FILE_NAME: listed} if listed else {},
        fine_tunes=initial is not None,
    )


def _new_model(settings: Settings, vectors: Vectors, pattern: str, initial: CARC | None) -> CARC:
    model = CARC.with_vectors(settings, vectors, pattern)
    if initial and (fresh := model.learn_from(initial)):
        logger.info("Weights that the initial model lacks start afresh: %s", ", ".join(fresh))
    return model


def hold_out(
    examples: Sequence[Example], answered: np.ndarray, seed: int
) -> tuple[list[int], list[int]]:
    """The rows to train on, and those of a tenth of the passages that have answers, or of the
    questions if there is one passage."""
    usable = np.flatnonzero(answered).tolist()
    by_passage = len({examples[row].context for row in usable}) > 1

    def group(row: int) -> tuple[str, str]:
        return examples[row].context, "" if by_passage else examples[row].question

    groups = list(dict.fromkeys(map(group, usable)))
    if len(groups) < 2:
        logger.warning("One question is too few to hold out, so dev scores are training's")
        return list(range(len(examples))), usable
    order = np.random.default_rng(seed).permutation(len(groups))
    held = {groups[index] for index in order[: math.ceil(len(groups) / 10)]}
    dev = [row for row in usable if group(row) in held]
    logger.info(
        "No dev data was given, so %d of %d %s are held out (%d questions)",
        *(len(held), len(groups), "passages" if by_passage else "questions", len(dev)),
    )
    return sorted(set(range(len(examples))) - set(dev)), dev


def _corpus_of(examples: Sequence[Example], pattern: str) -> Corpus:
    key = _PREPARATION_VERSION, pattern, examples_digest(examples)
    return Corpus(**cached("corpus", key, lambda: vars(Corpus.of(examples, pattern))))


def _examples(data: Data) -> list[Example]:
    if isinstance(data, str | os.PathLike):
        return read_examples(Path(data), need_answers=True)
    return as_examples(data)


def _with_architecture_of(model: CARC, settings: Settings, asked: Collection[str]) -> Settings:
    own = {name: getattr(model.settings, name) for name in ARCHITECTURE}
    for name in asked:
        if name in own and getattr(settings, name) != own[name]:
            raise InputError(f"fine-tuning can't change {name}, which is {own[name]} in the model")
    own |= {name: getattr(model.settings, name) for name in INHERITED if name not in asked}
    own["no_answer"] = settings.no_answer or own.get("no_answer", False)
    return settings.changed(own)


def _arrays_digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
