"""Trains several Attention Sum Readers, and scores them, their ensembles and the baselines."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from asreader_tf import ASReader, Ensemble
from asreader_tf.ensemble import choose
from asreader_tf.settings import RECIPES, Settings
from asreader_tf.training import make_task
from cloze_reader import baselines, plots, reading
from cloze_reader.corpus import Corpus
from experiments import pictures
from experiments.sweeps import fingerprints, records, sources
from experiments.sweeps.cells import Cell
from experiments.sweeps.runner import model_of
from experiments.tables.cloze import (
    AVERAGE,
    FREQUENCY,
    GREEDY,
    SINGLE,
    TOP_MEAN,
    WORD_DISTANCE,
    Benchmark,
)
from reader_core.errors import InputError
from reader_core.files.digests import file_digest
from reader_core.files.downloads import Download
from reader_core.training import loop
from reader_core.training.settings import from_recipe
from reader_core.training.trainer import Task

ARCHITECTURE_VERSION = 2  # raise it when the same settings would train another model
SPLITS = ("train", "valid", "test")

_NEWS_PAGE = "https://cs.nyu.edu/~kcho/DMQA/"
_CBT = Download(
    "cbt.tar.gz",
    "http://parl.ai/downloads/cbt/cbt.tar.gz",
    "932df0cadc1337b2a12b4c696b1041c1d1c6d4b6bd319874c6288f02e4a61e92",
)
_OFFICIAL = {
    "cbt-ne": _CBT,
    "cbt-cn": _CBT,
    "cnn": Download(
        "cnn.tgz", _NEWS_PAGE, "9405beb90c9267e7769c86fa42720b7e479bcf38c64217c0d3f456ce8cd122ce"
    ),
    "dailymail": Download(
        "dailymail.tgz",
        _NEWS_PAGE,
        "77bfe0d91dbc9774991bbce59895743adfc984eafffc328a7b1d34a89e2b5646",
    ),
}
_BUDGETS: dict[str, dict[str, object]] = {
    "paper": {"patience": 5},  # CBT's 2,000 validation questions are a point of noise
    "short": {},
    "smoke": {"steps": 20, "evaluate_every": 10, "batch_size": 8, "embedding_dim": 16, "units": 16},
}


def find_data(benchmark: Benchmark, budget: str) -> Path:
    if budget == "smoke":
        return sources.DATA / ("sample-cbt" if benchmark.kind else "sample-news")
    official = _OFFICIAL[benchmark.recipe]
    if official.url == _NEWS_PAGE and not (sources.DOWNLOADS / official.name).exists():
        raise InputError(
            f"get {official.name} from {official.url} and put it in {sources.DOWNLOADS}, or give "
            "DATA=PATH. BUDGET=smoke runs offline, on the project's own sample in data/."
        )
    return sources.downloaded(official, "DATA")


def recipe_for(benchmark: Benchmark, budget: str) -> str:
    return benchmark.recipe if budget == "paper" else "fast"


def settings_for(
    benchmark: Benchmark, budget: str, steps: int | None, changes: Mapping[str, object]
) -> Settings:
    return from_recipe(
        RECIPES, recipe_for(benchmark, budget), _BUDGETS[budget] | dict(changes), steps
    )


def members_for(
    benchmark: Benchmark, budget: str, models: int, asked: Collection[str]
) -> list[dict[str, object]]:
    """How each model departs from the recipe. What the user has `asked` for holds in them all."""
    varied = itertools.cycle(benchmark.members if budget == "paper" else [{}])
    return [
        {name: value for name, value in changes.items() if name not in asked}
        for changes in itertools.islice(varied, models)
    ]


def draw_accuracy(marks: Mapping[str, np.ndarray], test: Corpus, folder: Path) -> None:
    shown = {row: marks[row] for row in (SINGLE, AVERAGE, FREQUENCY) if row in marks}
    with pictures.styled():
        pictures.save(
            plots.accuracy_figure(shown, test, (pictures.WIDTH, 2.8)), folder / "accuracy"
        )


class ClozeWorkload:
    keeps_models = True

    def __init__(self, benchmark: Benchmark, data: Path) -> None:
        if data.is_file() and data.suffix in (".txt", ".question"):
            raise InputError(f"{data}: give the folder or archive that has all three splits")
        self.train, self.dev, self.test = (
            Corpus.open(data, split, benchmark.kind) for split in SPLITS
        )
        self.identity: object = "asreader", ARCHITECTURE_VERSION, self.train.digest, self.dev.digest
        official = _OFFICIAL[benchmark.recipe] if data.is_file() else None
        sizes = f"{len(self.train):,} / {len(self.dev):,} / {len(self.test):,}"
        name = sources.named(data, file_digest(data) if official else "", official)
        self.description = {"data": name, "questions": f"{sizes} (training / validation / test)"}
        self.summary: records.Record = {"test_digest": self.test.digest}

    def task(self, settings: Settings) -> Task:
        return make_task(self.train, self.dev, settings)

    def measure(self, run: loop.Run) -> records.Record:
        return {"best": run.best, "fingerprint": fingerprints.of(run.model.settings)}

    def cells(self, settings: Settings, members: Sequence[Mapping[str, object]]) -> list[Cell]:
        """One for each of `members`, which are changes to the settings, with a seed of its own."""
        settings = settings.for_examples(int(self.train.answerable.sum()))
        return [
            Cell(f"model {seed + 1}", settings.changed({**changes, "seed": seed}), self)
            for seed, changes in enumerate(members)
        ]

    def compare(self, cells: Sequence[Cell], folder: Path) -> None:
        """Once every cell has ended, add the sound ones' marks to their table's `folder`."""
        paths = {cell: records.record_path(folder.parent, cell.name) for cell in cells}
        if not all(path.exists() for path in paths.values()):
            return
        if sound := [cell for cell in cells if records.read(paths[cell])["status"] == "finished"]:
            sweep = folder / "sweep.json"
            records.write(sweep, records.read(sweep) | self._marks(sound, folder))

    def _marks(self, cells: Sequence[Cell], out: Path) -> records.Record:
        """Choose on validation, mark the test questions, and save the plots and the ensembles."""
        readers = [ASReader.load(model_of(cell, out.parent)) for cell in cells]
        on_dev, on_test = (
            [reading.opinions(reader, corpus) for reader in readers]
            for corpus in (self.dev, self.test)
        )
        singles = np.array([reading.marks(opinions, self.test) for opinions in on_test])
        top = choose(on_dev, self.dev, "top-mean")
        members, marks = {SINGLE: top[:1]}, {SINGLE: singles[top[0]]}
        if len(cells) > 1:
            members[TOP_MEAN], marks[TOP_MEAN] = top, singles[top].mean(axis=0)
            for row, name in ((AVERAGE, "average"), (GREEDY, "greedy")):
                members[row] = taken = choose(on_dev, self.dev, name)
                together = reading.averaged([on_test[at] for at in taken])
                marks[row] = reading.marks(together, self.test)
                Ensemble.of([readers[at] for at in taken]).save_whole(out / f"{name}.keras")
        marks[WORD_DISTANCE] = reading.marks(baselines.word_distance(self.test), self.test)
        marks[FREQUENCY] = reading.marks(baselines.frequency(self.test), self.test)
        draw_accuracy(marks, self.test, out)
        marks |= {cell.label: its_marks for cell, its_marks in zip(cells, singles, strict=True)}
        return {
            "members": {row: [cells[at].label for at in taken] for row, taken in members.items()},
            "marks": {row: records.pack(100 * values) for row, values in marks.items()},
        }
