"""Whole training processes: killed, distributed, and on the other backend."""

import json
import shutil
import socket

import numpy as np
import pytest

import asreader_tf
import carc_tf
from tests.support import (
    DATA,
    DEV,
    PLAIN,
    TORCH_PYTHON,
    TRAIN,
    checkpoint_arrays,
    finish,
    kill_when,
    losses,
    sets,
    start,
)

EXACT = PLAIN | {"clip_norm": 0.05, "checkpoint_every": 1, "batch_size": 31}

TWO_DEVICES = """
import tensorflow as tf
cpu, = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from reader_cli.carc import main
main()
"""


def arguments(out, vectors, steps, changes):
    files = f"--train={TRAIN}", f"--dev={DEV}", f"--vectors={vectors}", f"--out={out}"
    return "train", *files, "--recipe=paper", f"--steps={steps}", *sets(changes)


def train_here(out, vectors, steps, changes):
    return carc_tf.train(
        TRAIN, out, dev=DEV, vectors=vectors, recipe="paper", steps=steps, settings=changes
    )


@pytest.mark.slow
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, vector_file):
    changes, killed = PLAIN | {"checkpoint_every": 3}, tmp_path / "killed"
    command = "-m", "reader_cli.carc", *arguments(killed, vector_file, 30, changes)
    kill_when(start(*command), (killed / "checkpoint.h5").exists)
    assert len(losses(killed)) < 10
    again = start(*command)
    train_here(tmp_path / "whole", vector_file, 30, changes)
    output, errors = finish(again)
    assert json.loads(output)["step"] == 30
    assert "Going on from step" in errors and "in float32" in errors
    np.testing.assert_equal(checkpoint_arrays(killed), checkpoint_arrays(tmp_path / "whole"))
    assert losses(killed) == losses(tmp_path / "whole")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.slow
def test_two_devices_and_two_workers_have_the_losses_of_one(tmp_path, vector_file, untraced):
    """An epoch's last batch has one example, so in six steps a replica also stands idle."""
    mirrored = arguments(tmp_path / "devices", vector_file, 6, EXACT | {"distribute": "mirrored"})
    processes = [start("-c", TWO_DEVICES, *mirrored, TF_NUM_INTEROP_THREADS="2")]
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        own = arguments(tmp_path / f"worker-{index}", vector_file, 6, EXACT)
        processes.append(
            start("-m", "reader_cli.carc", *own, TF_CONFIG=config, TF_NUM_INTEROP_THREADS="2")
        )
    try:
        train_here(tmp_path / "one", vector_file, 6, EXACT)
        assert all("2 replicas" in finish(process)[1] for process in processes)
    finally:
        for process in processes:
            process.kill()
    one = checkpoint_arrays(tmp_path / "one")
    for name in ("devices", "worker-0"):
        np.testing.assert_allclose(losses(tmp_path / name), losses(tmp_path / "one"), atol=1e-4)
        # Adam's steps hardly depend on the gradient's scale, but its moments show wrong clipping.
        for key, array in checkpoint_arrays(tmp_path / name).items():
            if key.startswith("optimizer"):
                np.testing.assert_allclose(array, one[key], rtol=1e-2, atol=1e-6)
    assert not (tmp_path / "worker-1").exists()


@pytest.mark.torch
def test_pytorch_trains_with_no_tensorflow_and_tensorflow_goes_on(tmp_path, vector_file, untraced):
    def on_torch(*command):
        return finish(start(*command, python=TORCH_PYTHON, KERAS_BACKEND="torch"))[0]

    assert (
        on_torch("-c", "import importlib.util as u; print(u.find_spec('tensorflow'))") == "None\n"
    )
    changes = EXACT | {"self_attention": True, "accumulate": 2, "vector_dtype": "int8"}
    mixed, pure = tmp_path / "mixed", tmp_path / "pure"
    on_torch("-m", "reader_cli.carc", *arguments(mixed, vector_file, 2, changes))
    ask = "ask", "--question=Who?", "--context=Ann met Bob.", f"--model={mixed}", "--json"
    there = json.loads(on_torch("-m", "reader_cli.carc", *ask))[0]
    here = carc_tf.load(mixed).answer("Who?", "Ann met Bob.")
    assert (here.answer, here.score) == (there["answer"], pytest.approx(there["score"], abs=1e-5))

    shutil.copytree(mixed, pure)
    train_here(mixed, vector_file, 5, changes)
    on_torch("-m", "reader_cli.carc", *arguments(pure, vector_file, 5, changes))
    # One seed is one run, with dropout on, on either backend and however the batch is cut.
    train_here(tmp_path / "here", vector_file, 5, changes | {"accumulate": 1})
    for others in (mixed, pure):
        np.testing.assert_allclose(losses(others), losses(tmp_path / "here"), atol=1e-4)

    cloze = DATA / "sample-news"
    files = f"--train={cloze}", f"--dev={cloze}", f"--out={tmp_path / 'cloze'}"
    trained = on_torch("-m", "reader_cli.asreader", "train", *files, "--steps=2")
    accuracy = asreader_tf.load(tmp_path / "cloze").accuracy(
        asreader_tf.read_questions(cloze, "valid")
    )
    assert accuracy == pytest.approx(json.loads(trained)["accuracy"])
    asreader_tf.train(cloze, tmp_path / "cloze-here", dev=cloze, steps=2)
    np.testing.assert_allclose(losses(tmp_path / "cloze"), losses(tmp_path / "cloze-here"), 1e-4)
