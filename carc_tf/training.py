"""Training and fine-tuning CARC."""

import functools
import hashlib
import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from carc_tf.batches import Batcher
from carc_tf.bundled_model import load
from carc_tf.corpus import Corpus, examples_digest
from carc_tf.examples import Example, locate_answer
from carc_tf.formats import read_examples
from carc_tf.model import CARC
from carc_tf.reading import Reading
from carc_tf.scoring import score
from carc_tf.settings import ARCHITECTURE, CORRECTED, FINE_TUNING, RECIPES, Settings
from carc_tf.training_set import TrainingSet
from carc_tf.word_vectors import choose_vectors
from reader_core import training
from reader_core.errors import InputError
from reader_core.files import value_digest
from reader_core.run_folder import RunFolder
from reader_core.settings import from_recipe
from reader_core.tokens import PATTERN
from reader_core.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

Data = str | os.PathLike[str] | Sequence[Example]

_FEWEST_STEPS = 30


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
) -> training.Run:
    """Do what `carc train` does. `settings` change the recipe's; `init` is a model to fine-tune."""
    changes = settings or {}
    chosen = from_recipe(FINE_TUNING if init else RECIPES, recipe, changes, steps)
    chosen = RunFolder(out).as_begun(chosen, set(CORRECTED) - set(changes))
    devices = training.open_devices(chosen)

    examples, dev_examples = _examples(train), None if dev is None else _examples(dev)
    initial = load(init) if init else None
    if initial:
        chosen = _with_architecture_of(initial, chosen, changes)
    report_on(examples, chosen, initial)  # the whole file, before any of it is held out
    if dev_examples is None:
        examples, dev_examples = hold_out(examples, chosen.seed)
    task = make_task(examples, dev_examples, Path(vectors) if vectors else None, chosen, initial)

    budget = chosen.for_examples(len(task.lengths))
    if not chosen.steps and "epochs" not in changes:  # two epochs of a small file teach nothing
        budget = budget.changed({"steps": max(budget.steps, _FEWEST_STEPS)})
    return training.train(task, budget, RunFolder(out), devices)


def report_on(examples: Sequence[Example], settings: Settings, initial: CARC | None = None) -> None:
    """Say how many examples are repaired or left out."""
    pattern = initial.token_pattern if initial else PATTERN
    TrainingSet(Corpus.cached(examples, pattern), settings).report()


def make_task(
    examples: Sequence[Example],
    dev: Sequence[Example],
    vectors_path: Path | None,
    settings: Settings,
    initial: CARC | None = None,
) -> training.Task:
    pattern = initial.token_pattern if initial else PATTERN
    corpus = Corpus.cached(examples, pattern)
    usable = TrainingSet(corpus, settings)
    if not (dev := [example for example in dev if example.answers]):
        raise InputError("the dev data has no question with an answer")
    words = corpus.words_by_frequency()
    if settings.dev_words:
        words += Corpus.cached(dev, pattern).words_by_frequency()
    vectors = choose_vectors(vectors_path, words, settings, initial)
    batcher = Batcher(corpus, Vocabulary(vectors.words), settings)

    def make_model() -> CARC:
        model = CARC.with_vectors(settings, vectors, pattern)
        if initial:
            model.learn_from(initial)
        return model

    dev_reading = functools.cache(lambda model: Reading(model, dev))

    def evaluate(model: CARC) -> dict[str, float]:
        answers = zip(dev, dev_reading(model).answers(model), strict=True)
        return score(dev, {example.id: found[0].answer for example, found in answers})

    data = {
        "training data": examples_digest(examples),
        "dev data": examples_digest(dev),
        "word vectors": value_digest(vectors.words, _arrays_digest([vectors.table])),
    }
    if initial:
        data["initial model"] = _arrays_digest(each.numpy() for each in initial.trainable_weights)
    make_batch = functools.partial(usable.batch, batcher)
    return training.Task(make_model, usable.lengths, make_batch, evaluate, "f1", data)


def hold_out(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Set aside a tenth of the passages that have answers, or of the questions if there is one."""
    usable = [example for example in examples if locate_answer(example)]
    by_passage = len({example.context for example in usable}) > 1

    def group(example: Example) -> tuple[str, str]:
        return example.context, "" if by_passage else example.question

    groups = list(dict.fromkeys(map(group, usable)))
    if len(groups) < 2:
        if groups:
            logger.warning("One question is too few to hold out, so dev scores are training's")
        return list(examples), usable
    order = np.random.default_rng(seed).permutation(len(groups))
    held = {groups[index] for index in order[: math.ceil(len(groups) / 10)]}
    dev = [example for example in usable if group(example) in held]
    logger.info(
        "No dev data was given, so %d of %d %s are held out (%d questions)",
        *(len(held), len(groups), "passages" if by_passage else "questions", len(dev)),
    )
    held_ids = set(map(id, dev))
    return [example for example in examples if id(example) not in held_ids], dev


def _examples(data: Data) -> list[Example]:
    return read_examples(Path(data)) if isinstance(data, str | os.PathLike) else list(data)


def _with_architecture_of(model: CARC, settings: Settings, asked: Iterable[str]) -> Settings:
    own = {name: getattr(model.settings, name) for name in ARCHITECTURE}
    for name in asked:
        if name in own and getattr(settings, name) != own[name]:
            raise InputError(f"fine-tuning can't change {name}, which is {own[name]} in the model")
    return settings.changed(own)


def _arrays_digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
