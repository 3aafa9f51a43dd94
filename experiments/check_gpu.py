"""`make check-gpu`: worst-case steps in the precision that the card trains in, under 11 GB."""

import json
import math

from reader_cli.messages import one_line_errors
from reader_cli.process import start_keras
from reader_core.errors import InputError

CAP_GB = 11
STEPS = 20


def check() -> dict[str, object]:
    from carc_tf.settings import RECIPES
    from experiments.benchmark import memory, worst_case
    from reader_core.layers import hardware
    from reader_core.training import backends

    changes = {"gpu_memory_gb": CAP_GB, "distribute": "off"}
    try:
        trainer = worst_case.trainer(RECIPES["paper"].changed(changes))
        losses = list(map(float, trainer.losses(range(STEPS))))
        training_peak = memory.gpu_peak()
        worst_case.read_test_batch(trainer.reader())
    except backends.current().OutOfMemoryError:
        raise InputError(f"out of memory under {CAP_GB} GB: train with accumulate=2") from None
    if not all(map(math.isfinite, losses)):
        raise InputError(f"the loss is not finite in {trainer.precision}: {losses}")
    return {
        "device": hardware.describe(),
        "precision": trainer.precision,
        "first_loss": losses[0],
        "last_loss": losses[-1],
        "training_peak_gb": training_peak,
        "peak_gb_with_test_batch": memory.gpu_peak(),
    }


def main() -> None:
    start_keras()
    from reader_core.layers import hardware

    if not hardware.gpus():
        hardware.warn_of_unused_card()
        raise InputError("not run: there is no usable GPU. `make benchmark` has the CPU's peaks.")
    print(json.dumps(check()))


if __name__ == "__main__":
    with one_line_errors():
        main()
