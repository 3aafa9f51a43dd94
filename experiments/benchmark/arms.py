"""What each arm on Keras measures. `job` has the files and how many batches to time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

import asreader_tf.settings
import asreader_tf.training
import carc_tf.settings
import carc_tf.training
from carc_reader.reading import Reading
from cloze_reader.corpus import Corpus
from experiments.benchmark import flops, stock, worst_case
from experiments.benchmark.timing import PASSAGE_WORDS, Result, latencies, rate, seconds
from reader_core.text.plan import BatchPlan, Draws, reading_batches
from reader_core.training.trainer import Task, Trainer, open_devices
from reader_core.types import Batch

Job = dict[str, Any]

_PAPER = carc_tf.settings.RECIPES["paper"]


def matrix_rate(job: Job) -> Result:
    size = 2048
    matrix = keras.random.normal((size, size))
    times = [seconds(lambda: float(ops.matmul(matrix, matrix)[0, 0])) for _ in range(20)]
    return {"flop/s": 2 * size**3 / min(times)}


def train_carc(job: Job, recipe: str, precision: str = "auto") -> Result:
    settings = carc_tf.settings.RECIPES[recipe].changed({"precision": precision})
    return _train(_carc_task(job, settings), settings, job["batches"], flops.of_carc)


def stock_carc(job: Job) -> Result:
    task = _carc_task(job, _PAPER)
    ours = task.make_model()
    model = stock.carc(_PAPER, ours.vocabulary_size, ours.vector_dim)
    batches = _unsorted(task, _PAPER.batch_size, job["stock batches"])
    return _fit_and_predict(model, [(stock.carc_inputs(x), y) for x, y in batches])


def train_asreader(job: Job, precision: str = "auto") -> Result:
    task, settings = _cloze_task(job)
    settings = settings.changed({"precision": precision})
    return _train(task, settings, job["stock batches"] * 2, flops.of_asreader)


def stock_asreader(job: Job) -> Result:
    task, settings = _cloze_task(job)
    model = stock.asreader(settings, task.make_model().embedding.input_dim)
    batches = _unsorted(task, settings.batch_size, job["stock batches"])
    return _fit_and_predict(model, [stock.asreader_batch(*batch) for batch in batches])


def predict(job: Job, recipe: str) -> Result:
    """From text to answers. Speed does not depend on the weights, except in long documents."""
    dev = carc_tf.read_examples(job["dev"])
    if recipe == "fast":
        model = carc_tf.load()
    else:
        model, dev = _carc_task(job, _PAPER).make_model(), dev[::10]
    model.answer_all(dev[:: max(1, len(dev) // 200)])
    result = {"examples/s": len(dev) / seconds(lambda: model.answer_all(dev))}
    reading = Reading(model, dev)
    ranges = reading.corpus.passages, reading.corpus.questions
    batches = reading_batches(np.diff(ranges[0])[:, 0], 8_000)
    batch_inputs = (reading.batcher.inputs(*(side[batch] for side in ranges)) for batch in batches)
    result["flop/example"] = sum(flops.of_carc(model, inputs) for inputs in batch_inputs) / len(dev)
    if recipe != "fast":
        return result
    pairs = [(example.question, example.context) for example in dev]
    return result | latencies(model.answer, pairs, PASSAGE_WORDS)


def worst_training(job: Job) -> Result:
    losses = worst_case.trainer(_PAPER).losses(range(3))
    return {"examples/s": rate(map(float, losses), 1, 2 * _PAPER.batch_size)}


def worst_test(job: Job) -> Result:
    model = worst_case.model(_PAPER)
    return {"examples/s": rate(map(worst_case.read_test_batch, [model] * 2), 1, _PAPER.batch_size)}


def _carc_task(job: Job, settings: carc_tf.settings.Settings) -> Task:
    train, dev = (carc_tf.read_examples(job[role]) for role in ("train", "dev"))
    vectors = Path(job["vectors"]) if job.get("vectors") else None
    return carc_tf.training.make_task(train, dev, vectors, settings)


def _cloze_task(job: Job) -> tuple[Task, asreader_tf.settings.Settings]:
    settings = asreader_tf.settings.RECIPES["cbt-cn"]
    corpus = Corpus.open(job["cloze"], "train", "NE")
    return asreader_tf.training.make_task(corpus, corpus, settings), settings


def _typical(plan: BatchPlan, count: int) -> list[np.ndarray]:
    """`count` batches that span the epoch's widths evenly, after two of them to warm up on."""
    batches = sorted(
        map(plan.batch, range(plan.steps_per_epoch)), key=lambda b: plan.lengths[b].max()
    )
    chosen = [batches[int((place + 0.5) / count * len(batches))] for place in range(count)]
    return [chosen[-1], chosen[0], *chosen]


def _train(task: Task, settings: Any, count: int, work: Callable) -> Result:
    settings = settings.changed({"steps": count + 2, "distribute": "off"})
    trainer = Trainer(task, settings, open_devices(settings))
    batches = _typical(trainer.plan, count)
    timed = batches[2:]
    trainer.plan.batch = batches.__getitem__  # type: ignore[assignment, method-assign]
    examples = sum(map(len, timed))
    losses = map(float, trainer.losses(range(len(batches))))
    result = {"examples/s": rate(losses, 2, examples)}
    total = sum(work(trainer.model, _made(task, batch)[0]) for batch in timed)
    return result | {"flop/example": 3 * total / examples}


def _made(task: Task, indices: np.ndarray) -> Batch:
    return task.make_batch(indices, Draws(0, 0, range(len(indices))))


def _unsorted(task: Task, batch_size: int, count: int) -> list[Batch]:
    plan = BatchPlan(task.lengths, batch_size, 1, seed=0)
    return [_made(task, batch) for batch in _typical(plan, count)]


def _fit_and_predict(model: keras.Model, batches: list[Batch]) -> Result:
    """The two warm-up batches differ in shape, so Keras has stopped retracing after them."""
    examples = sum(len(targets) for _, targets in batches[2:])
    return {
        "examples/s": rate((model.train_on_batch(*batch) for batch in batches), 2, examples),
        "inference/s": rate((model.predict_on_batch(x) for x, _ in batches), 2, examples),
    }
