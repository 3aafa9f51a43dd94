"""Small models, sample data and processes for the tests."""

import functools
import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import keras
import numpy as np
from click.testing import CliRunner

import carc_tf
from carc_reader.batches import Batcher
from carc_reader.corpus import Corpus
from carc_tf.data.training_set import TrainingSet
from carc_tf.settings import RECIPES
from reader_cli.messages import PACKAGES
from reader_core.text.plan import Draws
from reader_core.text.tokens import PATTERN
from reader_core.text.vectors import Vectors

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
TORCH_PYTHON = ROOT / ".venv-torch" / "bin" / "python"
TRAIN, DEV = DATA / "sample-train.json", DATA / "sample-dev.json"

TINY = {"units": 4, "char_units": 4, "char_dim": 3, "encoder_layers": 1, "batch_size": 6}
TINY |= {"precision": "float32"}  # on every CPU
# For tests of training itself: the fewer BiGRUs, the sooner a step is traced.
PLAIN = TINY | {"self_attention": False}


@functools.cache
def sample_vectors():
    corpus = Corpus.of(carc_tf.read_examples(TRAIN) + carc_tf.read_examples(DEV), PATTERN)
    words = list(dict.fromkeys(word.lower() for word in corpus.words_by_frequency()))
    table = np.random.default_rng(0).normal(size=(len(words), 8)).round(3).astype(np.float32)
    return Vectors(words, table)


def make_carc(recipe="fast", **changes):
    keras.utils.set_random_seed(0)
    return carc_tf.CARC.with_vectors(RECIPES[recipe].changed(TINY | changes), sample_vectors())


def batch_of(model, examples):
    corpus = Corpus.of(examples, PATTERN)
    batcher = Batcher(corpus, model.vocabulary, model.settings)
    rows = np.arange(len(examples))
    return TrainingSet(corpus, model.settings).batch(batcher, rows, Draws(0, 0, rows))


def sets(changes):
    return [f"--set={key}={value}" for key, value in changes.items()]


def invoke(command, *arguments, input=None):
    """Run a command in this process, and put the loggers back as the library has them."""
    try:
        return CliRunner().invoke(command, list(map(str, arguments)), input, catch_exceptions=False)
    finally:
        for package in PACKAGES:
            logger = logging.getLogger(package)
            logger.handlers, logger.propagate, logger.level = [], True, logging.NOTSET


def start(*arguments, python=sys.executable, cwd=ROOT, **environment):
    return subprocess.Popen(
        [python, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        output, errors = process.communicate(timeout=400)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output, errors


def kill_when(process, condition):
    while not condition():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.005)
    process.kill()
    process.communicate()


def losses(run_folder):
    lines = (run_folder / "history.jsonl").read_text().splitlines()
    return [json.loads(line)["loss"] for line in lines]


def checkpoint_arrays(run_folder):
    with h5py.File(run_folder / "checkpoint.h5") as file:
        file.visit((names := []).append)
        return {
            name: file[name][()]
            for name in names
            if name.startswith(("weights", "optimizer")) and isinstance(file[name], h5py.Dataset)
        }
