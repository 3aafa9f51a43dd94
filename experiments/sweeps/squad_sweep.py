"""Turns one of CARC's experiments into cells, and measures each one."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from carc_reader.batches import Batcher
from carc_reader.corpus import Corpus, examples_digest
from carc_reader.reading import Reading
from carc_reader.scoring import question_scores
from carc_tf import CARC, Example, read_examples, score
from carc_tf.data import official
from carc_tf.data.training_set import TrainingSet
from carc_tf.settings import RECIPES, Settings
from carc_tf.training import make_task
from experiments.sweeps import fingerprints, records, sources
from experiments.sweeps.cells import Cell
from experiments.sweeps.runner import SHORT_EVALUATE_EVERY, SHORT_STEPS
from experiments.tables.declarations import CAPPED_TOKENS, PAPER_STEPS, Experiment
from reader_core.files.digests import file_digest
from reader_core.text.plan import Draws, reading_batches
from reader_core.text.tokens import token_spans
from reader_core.training import loop
from reader_core.training.settings import from_recipe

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


def find_files(budget: str, given: Mapping[str, Path | None]) -> dict[str, Path]:
    """The user's files, and for the rest the samples (smoke) or the official ones."""
    files = {role: path for role, path in given.items() if path}
    if budget == "smoke":
        return _SAMPLES | files
    return {
        role: files.get(role) or sources.downloaded(each, role.upper())
        for role, each in _OFFICIAL.items()
    }


def settings_for(
    budget: str, recipe: str, steps: int | None, changes: Mapping[str, object]
) -> Settings:
    # In any recipe, the tables test our reading of the paper's coattention.
    reading = {name: getattr(RECIPES["paper"], name) for name in ("affinity", "fuse_product")}
    return from_recipe(RECIPES, recipe, reading | BUDGETS[budget] | dict(changes), steps)


def cells_of(
    experiment: Experiment, settings: Settings, seeds: Sequence[int], workload: "SquadWorkload"
) -> list[Cell]:
    settings = settings.for_examples(len(workload.train))
    return [
        Cell(row.label, settings.changed({**row.changes, "seed": seed}), workload)
        for seed in seeds
        for row in experiment.rows
    ]


class SquadWorkload:
    keeps_models = False

    def __init__(self, files: Mapping[str, Path], questions: int = 0) -> None:
        """With `questions`, it trains on a fixed sample of that many."""
        digests = {role: file_digest(path) for role, path in files.items()}
        self.vectors = files["vectors"]
        self.train = _sample(read_examples(files["train"]), questions)
        self.dev = [example for example in read_examples(files["dev"]) if example.answers]
        self.identity: object = (
            ("carc", ARCHITECTURE_VERSION, digests["vectors"]),
            *map(examples_digest, (self.train, self.dev)),
        )
        self.description = {
            role: sources.named(files[role], digests[role], each)
            for role, each in _OFFICIAL.items()
        }
        self.description["train"] += f", {len(self.train):,} questions"
        self.description["dev"] += f", {len(self.dev):,} questions"
        self.summary: records.Record = {}
        self._answers: list[str] | None = None

    def task(self, settings: Settings) -> loop.Task:
        self._answers = None
        task = make_task(self.train, self.dev, self.vectors, settings)
        reading = functools.cache(lambda model: Reading(model, self.dev))
        return dataclasses.replace(task, evaluate=lambda model: self._evaluate(reading(model)))

    def measure(self, run: loop.Run) -> records.Record:
        """Each question's figures under the last step's weights, with dropout off."""
        sample = _sample(self.train, TRAINING_SAMPLE)
        on_dev = self._answers or _answers(run.model, self.dev)
        figures = _figures(run.model, self.dev, on_dev)
        on_sample = _figures(run.model, sample, _answers(run.model, sample))
        figures |= {f"train {name}": values for name, values in on_sample.items()}
        capped = _scores(self.dev, _capped(run.model, self.dev, on_dev))
        figures |= {f"capped {name}": capped[name] for name in ("EM", "F1")}
        return {
            "fingerprint": fingerprints.of(run.model.settings),
            "questions": {name: records.pack(values) for name, values in figures.items()},
            "answers": {each.id: text for each, text in zip(self.dev, on_dev, strict=True)},
        }

    def _evaluate(self, reading: Reading) -> dict[str, float]:
        self._answers = _texts(reading)  # the last ones serve `measure` too
        return score(self.dev, self._answers) | {"loss": reading.mean_loss()}


def _sample(examples: list[Example], count: int) -> list[Example]:
    chosen = np.random.default_rng(0).permutation(len(examples))[: count or None]
    return [examples[index] for index in np.sort(chosen)]


def _answers(model: CARC, examples: list[Example]) -> list[str]:
    return _texts(Reading(model, examples))


def _texts(reading: Reading) -> list[str]:
    """In order, since questions may share an id."""
    return [reading.answer(row, spans[0]).answer for row, spans in enumerate(reading.spans(1))]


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
    limit = model.settings.whole_passage_tokens
    whole = model.settings.changed({"long_examples": "window", "train_passage_tokens": limit})
    corpus = Corpus.of(examples, model.token_pattern)
    usable = TrainingSet(corpus, whole)
    make_batch = functools.partial(usable.batch, Batcher(corpus, model.vocabulary, whole))
    losses = np.empty(len(usable.rows))
    for indices in reading_batches(usable.lengths, token_budget=4_000):
        inputs, targets = make_batch(indices, Draws(0, 0, range(len(indices))))
        log_probs = model.infer(model.read, inputs)[0]
        losses[indices] = -np.take_along_axis(log_probs, targets[:, :, None], 2).sum(axis=(1, 2))
    return losses
