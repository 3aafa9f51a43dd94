"""Runs the arms one after another, and prints their table."""

import functools
import importlib.metadata
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from experiments.benchmark.timing import Result, seconds
from experiments.benchmark.worker import ONE_CORE
from experiments.reports import writing
from experiments.sweeps import sources
from reader_cli import options
from reader_cli.messages import one_line_errors
from reader_cli.process import start_keras
from reader_core.cores import usable_cores
from reader_core.errors import InputError
from reader_core.files.writing import write_text

_ARMS = {
    "matrix": ["matrix_rate"],
    "stock": ["stock_carc"],
    "paper": ["train_carc", "paper"],
    "paper in float32": ["train_carc", "paper", "float32"],
    "paper on one core": ["train_carc", "paper", ONE_CORE],
    "paper in float32 on one core": ["train_carc", "paper", "float32", ONE_CORE],
    "fast": ["train_carc", "fast"],
    "paper inference": ["predict", "paper"],
    "fast on Keras": ["predict", "fast"],
    "fast inference": ["exported"],
    "distilbert": ["distilbert", "torch"],
    "distilbert on onnx": ["distilbert", "onnx"],
    "stock cloze": ["stock_asreader"],
    "cloze": ["train_asreader"],
    "cloze in float32": ["train_asreader", "float32"],
    "worst training": ["worst_training"],
    "worst test": ["worst_test"],
}
_ROWS = [  # the label, the arm, and the arm that it is a multiple of
    ("CARC training, stock Keras", "stock", "stock"),
    ("CARC training, paper recipe", "paper", "stock"),
    ("CARC training, paper recipe in float32", "paper in float32", "stock"),
    ("CARC training, paper recipe on one core", "paper on one core", ""),
    ("CARC training, paper recipe in float32 on one core", "paper in float32 on one core", ""),
    ("CARC training, fast recipe", "fast", "stock"),
    ("CARC inference, stock Keras, from ready batches", "stock inference", "stock inference"),
    ("CARC inference, paper recipe, from text", "paper inference", "stock inference"),
    ("DistilBERT inference, PyTorch", "distilbert", "distilbert"),
    ("DistilBERT inference, ONNX Runtime", "distilbert on onnx", "distilbert"),
    ("Bundled CARC inference, Keras", "fast on Keras", "distilbert"),
    ("Bundled CARC inference, ONNX Runtime", "fast inference", "distilbert"),
    ("The same, against DistilBERT on ONNX Runtime", "fast inference", "distilbert on onnx"),
    ("AS Reader training, stock Keras", "stock cloze", "stock cloze"),
    ("AS Reader training, cbt-cn recipe", "cloze", "stock cloze"),
    ("AS Reader training, cbt-cn recipe in float32", "cloze in float32", "stock cloze"),
    ("Worst training batch, 50 × 400 × 50", "worst training", ""),
    ("Worst test batch, 50 × 1,000 × 100", "worst test", ""),
]
_ONE_QUESTION = {
    "fast inference": "Bundled CARC, ONNX Runtime",
    "fast on Keras": "Bundled CARC, Keras",
    "distilbert": "DistilBERT, PyTorch",
    "distilbert on onnx": "DistilBERT, ONNX Runtime",
}
_SAME_WORK = {
    "fast inference": "fast on Keras",
    "stock": "paper",
    "stock inference": "paper inference",
    "stock cloze": "cloze",
}


@click.command()
@click.option("--train", type=options.FILE)
@click.option("--dev", type=options.FILE)
@click.option("--vectors", type=options.FILE)
@click.option("--cloze", type=click.Path(exists=True, path_type=Path), help="CBT's questions.")
@click.option("--budget", type=click.Choice(["smoke", "short", "paper"]), default="paper")
@click.option("--runs", type=Path, default="runs")
def main(budget: str, cloze: Path | None, runs: Path, **given: Path | None) -> None:
    """Measure speed and memory. Run it on idle cores."""
    untuned = dict(os.environ)  # each arm sets up its own process
    start_keras()
    from carc_tf import read_examples
    from experiments.sweeps.squad_sweep import find_files
    from reader_core.layers import hardware

    files = find_files(budget, given) | {"cloze": cloze or sources.DATA / "sample-cbt"}
    sizes = (2, 1, 8) if budget == "smoke" else (20, 4, 200)
    job: dict[str, Any] = {role: str(path) for role, path in files.items()}
    job |= dict(zip(("batches", "stock batches", "questions"), sizes, strict=True))
    pairs = [(example.question, example.context) for example in read_examples(files["dev"])]

    precision = hardware.choose_precision("auto")
    possible = {
        "distilbert": importlib.util.find_spec("transformers"),
        "float32": precision != "float32" and budget != "smoke",
        ONE_CORE: hasattr(os, "sched_setaffinity") and not hardware.gpus() and budget != "smoke",
    }
    results = {}
    for name, arguments in _ARMS.items():
        if all(possible.get(word, True) for word in arguments):
            click.echo(f"Timing: {name}", err=True)
            command = ["experiments.benchmark.worker", json.dumps(job), *arguments]
            results[name] = json.loads(_run(command, untuned, json.dumps(pairs)))
    commands = _whole_commands(files["dev"], pairs[0], untuned)

    versions = ", ".join(
        f"{name} {importlib.metadata.version(name)}" for name in ("tensorflow", "keras")
    )
    method = (
        f"{hardware.machine(precision).device}, {versions}, seed 0. "
        f"Our training is in {precision} unless marked, "
        f"and all else in float32. Data: "
        f"{', '.join(path.name for path in files.values())}. Timed CARC batches: {sizes[0]} tuned, "
        f"{sizes[1]} stock. Matrix rate: {results['matrix']['flop/s'] / 1e9:.0f} GFLOP/s. "
        f"Peak memory is the {'card' if hardware.gpus() else 'whole process'}'s."
    )
    parts = ["# Benchmark", writing.as_text(method), *_tables(results), writing.markdown(commands)]
    if "distilbert" not in results:
        parts.append("To time DistilBERT too: `.venv/bin/pip install -e '.[distilbert]'`.")
    write_text(runs / "benchmark.md", text := "\n\n".join(parts) + "\n")
    print(text, end="")


def _run(arguments: list[str], environment: dict[str, str], given: str = "") -> str:
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, env=environment, input=given, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().splitlines()[-1:] or [f"exit status {done.returncode}"]
        raise InputError(f"{' '.join(arguments[::2])} failed: {cause[0]}")
    return done.stdout


def _whole_commands(
    dev: Path, pair: tuple[str, str], environment: dict[str, str]
) -> list[writing.Row]:
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            "carc predict on the dev set": ["predict", str(dev), f"--out={scratch}/answers.json"],
            "carc ask": ["ask", f"--question={pair[0]}", f"--context={pair[1]}"],
        }
        rows: list[writing.Row] = []
        for label, words in commands.items():
            taken = seconds(functools.partial(_run, ["reader_cli.carc", *words], environment))
            rows.append({"Whole command, start-up included": label, "Seconds": f"{taken:.1f}"})
    return rows


def _tables(results: dict[str, Result]) -> list[str]:
    results = results | {"stock inference": {"examples/s": results["stock"]["inference/s"]}}
    rows: list[writing.Row] = []
    for label, name, baseline in _ROWS:
        if name not in results:
            rows.append({"Arm": label, "Examples/s": "not run"})
            continue
        speed, peak = results[name]["examples/s"], results[name].get("peak GB")
        work = results[_SAME_WORK.get(name, name)].get("flop/example")
        rate = results["matrix"]["flop/s"] / (
            usable_cores() if ONE_CORE in _ARMS.get(name, ()) else 1
        )
        ratio = speed / results[baseline]["examples/s"] if baseline in results else None
        rows.append(
            {
                "Arm": label,
                "Examples/s": f"{speed:,.1f}",
                "Against its baseline": f"{ratio:.1f}×" if ratio else "",
                "Of the matrix rate": f"{speed * work / rate:.0%}" if work else "",
                "Peak GB": f"{peak:.1f}" if peak else "",
            }
        )
    single: list[writing.Row] = []
    for name, label in _ONE_QUESTION.items():
        if times := {key: ms for key, ms in results.get(name, {}).items() if key.startswith("ms ")}:
            single.append({"One question": label, **{k: f"{ms:,.0f}" for k, ms in times.items()}})
    return [writing.markdown(rows), writing.markdown(single)]


if __name__ == "__main__":
    with one_line_errors():
        main()
