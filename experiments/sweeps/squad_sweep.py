"""Turns one of CARC's experiments into cells, and measures each one."""

import copy
import dataclasses
import functools
import itertools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from carc_reader.corpus import Corpus, examples_digest
from carc_reader.scoring import question_scores
from carc_tf import CARC, Example, load, read_examples
from carc_tf.data import official
from carc_tf.data.training_set import TrainingSet
from carc_tf.settings import RECIPES, Settings
from carc_tf.training import inherited_from, make_task
from experiments.sweeps import fingerprints, records, sources
from experiments.sweeps.cells import Cell
from experiments.sweeps.learning import is_not_learning
from experiments.sweeps.runner import SHORT_EVALUATE_EVERY, SHORT_STEPS
from experiments.tables.declarations import CAPPED_TOKENS, PAPER_STEPS, Row
from reader_core.files.digests import file_digest, value_digest
from reader_core.text.plan import Draws, reading_batches
from reader_core.text.tokens import token_spans
from reader_core.training import loop
from reader_core.training.fine_tuning import digest_of
from reader_core.training.settings import from_recipe
from reader_core.training.trainer import Task

ARCHITECTURE_VERSION = 3  # raise it when the same settings would train another model
TRAINING_SAMPLE = 1_000

_TINY: dict[str, object] = {
    "units": 16,
    "char_units": 8,
    "encoder_layers": 1,
    "frequent_words": 1_000,
}
BUDGETS: dict[str, dict[str, object]] = {
    "paper": {"steps": PAPER_STEPS, "evaluate_every": 2_000},
    "short": {"steps": SHORT_STEPS, "evaluate_every": SHORT_EVALUATE_EVERY},
    "smoke": {"steps": 20, "evaluate_every": 10, "batch_size": 10} | _TINY,
}
_OFFICIAL = {"train": official.TRAIN, "dev": official.DEV, "vectors": official.GLOVE}
_SAMPLES = {
    "train": sources.DATA / "sample-train.json",
    "dev": sources.DATA / "sample-dev.json",
    "vectors": sources.DATA / "sample-vectors.txt",
}


def find_files(
    budget: str, given: Mapping[str, Path | None], needs_vectors: bool = True
) -> dict[str, Path]:
    """The user's files, and for the rest the samples (smoke) or the official ones."""
    files = {}
    for role, download in _OFFICIAL.items():
        if path := given.get(role):
            files[role] = path
        elif role != "vectors" or needs_vectors:
            is_smoke = budget == "smoke"
            files[role] = _SAMPLES[role] if is_smoke else sources.downloaded(download, role.upper())
    return files


def settings_for(
    budget: str, recipe: str, steps: int | None, changes: Mapping[str, object]
) -> Settings:
    # In any recipe, the tables test our reading of the paper's coattention.
    reading = {name: getattr(RECIPES["paper"], name) for name in ("affinity", "fuse_product")}
    return from_recipe(RECIPES, recipe, reading | BUDGETS[budget] | dict(changes), steps)


def cells_of(
    rows: Sequence[Row],
    settings: Settings,
    seeds: Sequence[int],
    workload: "SquadWorkload",
    asked: Collection[str] = (),
) -> list[Cell]:
    """`asked` names the settings that the user has given, which a row's `init` may not override."""
    settings = settings.for_examples(len(workload.train))
    starts = {init: workload.starting_from(init) for init in {row.init for row in rows} if init}
    cells = []
    for seed, row in itertools.product(seeds, rows):
        of_row, work = settings.changed({**row.changes, "seed": seed}), workload
        if row.init:
            work = starts[row.init]
            of_row = inherited_from(work.initial, of_row, [*asked, *row.changes])
        cells.append(Cell(row.label, of_row, work))
    return cells


class SquadWorkload:
    keeps_models = False

    def __init__(
        self, files: Mapping[str, Path], questions: int = 0, adds_vectors: bool = False
    ) -> None:
        """With `questions`, it trains on a fixed sample of that many. A row that starts from a
        model has that model's vectors, and those of `files` too only if it `adds_vectors`."""
        digests = {role: file_digest(path) for role, path in files.items()}
        self.vectors, self.adds_vectors = files.get("vectors"), adds_vectors
        self.initial: Any = None
        self.train = _sample(read_examples(files["train"]), questions)
        self.dev = [example for example in read_examples(files["dev"]) if example.answers]
        self.identity: object = (
            ("carc", ARCHITECTURE_VERSION, digests.get("vectors")),
            *map(examples_digest, (self.train, self.dev)),
        )
        self._data_digest = value_digest(self.identity)
        self.description = {
            role: sources.named(path, digests[role], _OFFICIAL[role])
            for role, path in files.items()
        }
        self.description["train"] += f", {len(self.train):,} questions"
        self.description["dev"] += f", {len(self.dev):,} questions"
        self.summary: records.Record = {}
        self._evaluation: Any = None  # of the latest task

    def starting_from(self, init: str) -> "SquadWorkload":
        """The same data, for a row that fine-tunes a model."""
        tuning = copy.copy(self)
        tuning.initial = load(init)
        tuning.vectors = self.vectors if self.adds_vectors else None
        tuning.identity = self.identity, digest_of(tuning.initial), self.adds_vectors
        return tuning

    def task(self, settings: Settings) -> Task:
        task = make_task(self.train, self.dev, self.vectors, settings, self.initial)
        self._evaluation = task.evaluate
        return dataclasses.replace(task, is_hopeless=is_not_learning)

    def measure(self, run: loop.Run) -> records.Record:
        """Each question's figures under the last step's weights, with dropout off."""
        sample = _sample(self.train, TRAINING_SAMPLE)
        latest = self._evaluation and self._evaluation.latest_answers
        on_dev = latest or _answers(run.model, self.dev)
        figures = _figures(run.model, self.dev, on_dev)
        on_sample = _figures(run.model, sample, _answers(run.model, sample))
        figures |= {f"train {name}": values for name, values in on_sample.items()}
        capped = _scores(self.dev, _capped(run.model, self.dev, on_dev))
        figures |= {f"capped {name}": capped[name] for name in ("EM", "F1")}
        return {
            "data_digest": self._data_digest,
            "fingerprint": fingerprints.of(run.model.settings),
            "questions": {name: records.pack(values) for name, values in figures.items()},
            "answers": {example.id: text for example, text in zip(self.dev, on_dev, strict=True)},
        }


def _sample(examples: list[Example], count: int) -> list[Example]:
    chosen = np.random.default_rng(0).permutation(len(examples))[: count or None]
    return [examples[index] for index in np.sort(chosen)]


def _answers(model: CARC, examples: list[Example]) -> list[str]:
    """In order, since questions may share an id."""
    return [given.answer for given in model.answer_all(examples, min_score=0)]


def _capped(model: CARC, examples: list[Example], answers: list[str]) -> list[str]:
    """The answers under a limit on their length, which changes only those that are over it."""
    lengths = [len(token_spans(text, model.token_pattern)) for text in answers]
    if not (rows := [row for row, length in enumerate(lengths) if length > CAPPED_TOKENS]):
        return answers
    limited = model.copy()
    limited.settings = model.settings.changed({"longest_answer": CAPPED_TOKENS})
    shorter = dict(zip(rows, _answers(limited, [examples[row] for row in rows]), strict=True))
    return [shorter.get(row, text) for row, text in enumerate(answers)]


def _figures(model: CARC, examples: list[Example], answers: list[str]) -> dict[str, np.ndarray]:
    return _scores(examples, answers) | {"loss": _losses(model, examples).round(2)}


def _scores(examples: list[Example], answers: list[str]) -> dict[str, np.ndarray]:
    scores = 100 * np.array(list(map(question_scores, examples, answers)))
    return dict(zip(("EM", "F1", "LCS F1"), scores.T, strict=True))


def _losses(model: CARC, examples: list[Example]) -> np.ndarray:
    corpus = Corpus.of(examples, model.token_pattern)
    usable = TrainingSet(corpus, model.settings).as_written()
    make_batch = functools.partial(usable.batch, usable.batcher(model.vocabulary))
    losses = np.empty(len(usable.rows))
    for indices in reading_batches(usable.lengths, token_budget=4_000):
        inputs, targets = make_batch(indices, Draws(0, 0, range(len(indices))))
        log_probs = model.infer(model.read, inputs)[0]
        losses[indices] = -np.take_along_axis(log_probs, targets[:, :, None], 2).sum(axis=(1, 2))
    return losses
