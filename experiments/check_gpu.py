"""`make check-gpu`: that the card trains as the CPU does, in how much memory, and how fast."""

import json
import logging
import time
from typing import Any

import click
import numpy as np

from experiments import agreement
from experiments.tables.carc import EXPERIMENTS, TARGETS
from experiments.tables.declarations import PAPER_STEPS
from reader_cli import options
from reader_cli.messages import one_line_errors, show_progress
from reader_cli.process import start_keras
from reader_core.errors import InputError

logger = logging.getLogger("experiments.check_gpu")  # run as a script, it has no such name

CAP_GB = 11
_WORST_STEPS, _WARM_UP_STEPS, _TIMED_STEPS = 20, 5, 100
# About SQuAD's mean batch: its passages' and questions' tokens with padding, and its distinct words
_USUAL_BATCH = 144, 22, 2_500


def check(steps: int, changes: dict[str, object]) -> dict[str, object]:
    """`changes` are to the `paper` recipe's settings of hardware."""
    from carc_tf.settings import RECIPES
    from reader_core.layers import hardware
    from reader_core.training.loop import advising_on_memory

    changes = {"gpu_memory_gb": CAP_GB, "distribute": "off"} | changes
    settings = RECIPES["paper"].changed(changes)
    if settings.identity() != RECIPES["paper"].identity():
        raise InputError("the check is of the paper's model, and takes only settings of hardware")
    precision = hardware.choose_precision(settings.precision)
    hardware.limit_gpu_memory(settings.gpu_memory_gb)

    logger.info("Taking %d steps on the CPU, and then on the card", steps)
    cpu, differences = agreement.steps_on_cpu(steps), {}
    for tried in dict.fromkeys(["float32", precision]):
        card = agreement.require_agreement(cpu, changes | {"precision": tried})
        differences[tried] = {
            "loss": float(np.abs(card.losses - cpu.losses).max()),
            "share_of_a_gradient": max(agreement.gradient_errors(card, cpu).values()),
        }
    with advising_on_memory(settings):
        return {
            "device": hardware.machine(precision).device,
            "precision": precision,
            "steps_compared": steps,
            "largest_differences_from_the_cpu": differences,
            **_peaks(settings),
            **_speed(settings),
        }


def _peaks(settings: Any) -> dict[str, object]:
    from experiments.benchmark import memory, worst_case

    trainer = worst_case.trainer(settings)
    losses = list(map(float, trainer.losses(range(_WORST_STEPS))))
    if not np.isfinite(losses).all():
        raise InputError(f"the worst batch's loss is not finite in {trainer.precision}")
    training_peak = memory.gpu_peak()
    worst_case.read_test_batch(trainer.reader())
    return {
        "first_loss": losses[0],
        "last_loss": losses[-1],
        "training_peak_gb": training_peak,
        "peak_gb_with_test_batch": memory.gpu_peak(),
    }


def _speed(settings: Any) -> dict[str, object]:
    from experiments.benchmark import worst_case

    losses = worst_case.trainer(settings, *_USUAL_BATCH).losses(
        range(_WARM_UP_STEPS + _TIMED_STEPS)
    )
    for _ in range(_WARM_UP_STEPS):
        float(next(losses))
    began = time.perf_counter()
    float(list(losses)[-1])  # which waits for them all
    rate = _TIMED_STEPS / (time.perf_counter() - began)
    hours = {
        TARGETS[name]: round(len(table.rows) * PAPER_STEPS / rate / 3600, 2)
        for name, table in EXPERIMENTS.items()
    }
    return {"steps_per_second": round(rate, 2), "hours_without_evaluations": hours}


@click.command()
@click.option("--steps", type=click.IntRange(1), default=agreement.JUDGED_STEPS)
@options.settings
def main(steps: int, settings: dict[str, object]) -> None:
    """Fail unless the card's first steps match the CPU's."""
    start_keras()
    show_progress()
    from reader_core.layers import hardware

    if not hardware.gpus():
        hardware.warn_of_unused_card()
        raise InputError("not run: there is no usable GPU. `make benchmark` has the CPU's peaks.")
    print(json.dumps(check(steps, settings)))


if __name__ == "__main__":
    with one_line_errors():
        main()
