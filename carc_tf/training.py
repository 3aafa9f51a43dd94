"""Training and fine-tuning CARC."""

import functools
import logging
import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from carc_reader.corpus import NO_ANSWER, Corpus, examples_digest
from carc_reader.data_files.making import as_examples
from carc_reader.data_files.questions import read_examples
from carc_reader.examples import Example
from carc_tf.bundled_model import load
from carc_tf.data import repairs
from carc_tf.data.soft_labels import SoftLabels
from carc_tf.data.training_set import TrainingSet
from carc_tf.evaluation import Evaluation
from carc_tf.model import CARC
from carc_tf.settings import ARCHITECTURE, FINE_TUNING, OWN_LAYERS, RECIPES, Settings
from carc_tf.word_vectors import choose_vectors
from reader_core.errors import InputError
from reader_core.files.cache import cached
from reader_core.files.digests import arrays_digest, file_digest, value_digest
from reader_core.text.tokens import PATTERN
from reader_core.text.vectors import Vectors
from reader_core.text.vocabulary import Vocabulary
from reader_core.training import fine_tuning, loop
from reader_core.training.run_folder import RunFolder
from reader_core.training.settings import from_recipe, with_steps
from reader_core.training.trainer import Task, open_devices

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
    """Do what `carc train` does, and return the finished run.

    train      Questions with answers: a file's path, or examples
    out        The run folder. If it holds this run already, the run goes on
    dev        The questions that pick the best model; by default a tenth of the passages
    vectors    A file of word vectors; by default the bundled model's
    recipe     The name of one of `RECIPES`
    steps      In place of the recipe's length
    settings   Changes to the recipe's settings, by name
    init       A model to fine-tune: its file or run folder, "bundled" or "paper"

    >>> train("data/sample.csv", "runs/mine", init="bundled").best["dev"]["f1"]
    """
    changes, folder = with_steps(settings, steps), RunFolder(out)
    chosen = from_recipe(FINE_TUNING if init else RECIPES, recipe, changes)
    chosen = folder.settings_for(chosen, recipe, changes, init)
    devices = open_devices(chosen)

    examples = _examples(train)
    dev_examples = None if dev is None else _examples(dev)
    initial, begun = fine_tuning.models_to_start_from(folder, init, load)
    if initial and not begun:
        chosen = inherited_from(initial, chosen, changes)
    vectors_path = Path(vectors) if vectors else None
    task = make_task(examples, dev_examples, vectors_path, chosen, initial, begun=begun)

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
) -> Task:
    """With no `dev`, a part of the examples is held out. `soft_labels` has a row for each.

    A run that has `begun` takes its vocabulary and frozen vectors from that model.
    """
    source = begun or initial
    pattern = source.token_pattern if source else PATTERN
    corpus = _corpus_of(examples, pattern)
    repaired = repairs.report(examples, TrainingSet(corpus, settings, examples))

    # The questions to train on, and those to evaluate on
    if dev is None:
        kept, held = hold_out(examples, corpus.answers[:, 0] != NO_ANSWER, settings.seed)
        examples, dev = [examples[row] for row in kept], [examples[row] for row in held]
        corpus, dev_corpus = corpus.only(kept), corpus.only(held)
        soft_labels = soft_labels and SoftLabels(*(array[kept] for array in soft_labels))
    else:
        dev = [
            example
            for example in dev
            if example.answers or (example.unanswerable and settings.no_answer)
        ]
        dev_corpus = _corpus_of(dev, pattern)
    if not any(example.answers for example in dev):
        raise InputError("the dev data has no question with an answer")
    training_set = TrainingSet(corpus, settings, examples, soft_labels)
    if not len(training_set.rows):
        raise InputError("nothing is left to train on once some is held out: give dev data")
    training_set.add_negatives()

    # The model, and the digests by which a run folder knows its run
    data = {"training data": examples_digest(examples), "dev data": examples_digest(dev)}
    if settings.no_answer:
        data["titles or marks"] = value_digest([(x.title, x.unanswerable) for x in examples])
    if soft_labels:
        data["soft labels"] = arrays_digest(soft_labels)
    if initial:
        data["initial model"] = fine_tuning.digest_of(initial)
    if begun:
        vocabulary, make_model = begun.vocabulary, functools.partial(begun.copy, settings)
    else:
        words = corpus.words_by_frequency()
        words += dev_corpus.words_by_frequency() if settings.dev_words else []
        vectors = choose_vectors(vectors_path, words, settings, initial)
        data["word vectors"] = value_digest(vectors.words, arrays_digest([vectors.table]))
        vocabulary = Vocabulary(vectors.words)
        make_model = functools.partial(_new_model, settings, vectors, pattern, initial)
    if vectors_path:
        data["word vectors file"] = file_digest(vectors_path)
    return Task(
        make_model,
        training_set.lengths,
        functools.partial(training_set.batch, training_set.batcher(vocabulary)),
        Evaluation(dev, dev_corpus, settings.no_answer),
        "f1",
        data,
        notes={repairs.FILE_NAME: repaired} if repaired else {},
        fine_tunes=initial is not None,
    )


def _new_model(settings: Settings, vectors: Vectors, pattern: str, initial: CARC | None) -> CARC:
    model = CARC.with_vectors(settings, vectors, pattern)
    if initial:
        fine_tuning.take_weights(model, initial)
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


def inherited_from(model: CARC, settings: Settings, asked: Collection[str]) -> Settings:
    """`settings` for fine-tuning `model`. Beside its architecture, it keeps its `no_answer` and its
    layers of the user's own, unless others were `asked` for. New weights then start afresh."""
    theirs = model.settings
    kept: dict[str, object] = {x: getattr(theirs, x) for x in OWN_LAYERS if x not in asked}
    arguments = {name: value for name, value in theirs.layer_arguments.items() if name in kept}
    kept["layer_arguments"] = arguments | settings.layer_arguments
    kept["no_answer"] = settings.no_answer or (theirs.no_answer and "no_answer" not in asked)
    return fine_tuning.with_architecture_of(model, settings.changed(kept), ARCHITECTURE, asked)
