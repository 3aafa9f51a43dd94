"""Whether this machine's card trains the paper's model as its CPU does, from one seed.

Run as a module, it takes the CPU's steps, in a process that sees no card.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from reader_cli.process import start_keras
from reader_core.errors import InputError

JUDGED_STEPS = 20  # later, two sound machines part too, since their rounding grows
SHORT_STEPS = 5

# Shares of the CPU's figure. Cards round even a float32 product's factors, to about 1e-3.
_LOSS_TOLERANCE, _GRADIENT_TOLERANCE = 0.01, 0.1
# A smaller gradient is judged as if it had this share of the whole one's norm. Some of the
# question's side begin as nearly cancelling sums, of which float16 leaves only half right.
_SMALL = 0.05
_LOSS_SCALE = 2.0**8  # Keras starts so high that float16 may rightly skip its first steps


class Steps(NamedTuple):
    """What a machine made of the first steps."""

    losses: np.ndarray
    taken: int  # by the optimiser's own count
    gradients: dict[str, np.ndarray]  # the first step's, by weight, as Adam's momentum has them

    def save(self, path: Path) -> None:
        np.savez(path, losses=self.losses, taken=self.taken, **self.gradients)  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = dict(np.load(path))
        return cls(arrays.pop("losses"), int(arrays.pop("taken")), arrays)


def take_steps(count: int, changes: Mapping[str, object], devices: Any = None) -> Steps:
    """Of the `paper` recipe with these `changes`, on the project's own sample, in this process.

    A caller that has opened its `devices` gives them, since workers can join a cluster only once.
    """
    from carc_tf import RECIPES, read_examples
    from carc_tf.training import make_task
    from experiments.sweeps.sources import DATA
    from reader_core.training import checkpoint
    from reader_core.training.loop import advising_on_memory
    from reader_core.training.trainer import Trainer, open_devices

    settings = RECIPES["paper"].changed(changes)
    examples = read_examples(DATA / "sample-train.json")
    task = make_task(examples, examples, DATA / "sample-vectors.txt", settings)
    losses, gradients = [], {}
    with advising_on_memory(settings):
        trainer = Trainer(task, settings, devices or open_devices(settings))
        if trainer.precision == "float16":
            trainer.optimizer.dynamic_scale.assign(_LOSS_SCALE)
        for loss in trainer.losses(range(count)):
            losses.append(float(loss))
            if len(losses) == 1:
                state = checkpoint.state_by_name(trainer.model, trainer.optimizer).items()
                gradients = {x: y.numpy().copy() for x, y in state if "/momentum/" in x}
    return Steps(np.array(losses), trainer.steps_taken(), gradients)


def steps_on_cpu(count: int) -> Steps:
    environment = {name: value for name, value in os.environ.items() if name != "TF_CONFIG"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "steps.npz")
        done = subprocess.run(
            [sys.executable, "-m", "experiments.agreement", str(count), path],
            cwd=Path(__file__).parents[1],
            env=environment | {"CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise InputError(f"the CPU could not take the steps to compare with: {cause}")
        return Steps.load(path)


def faults(card: Steps, cpu: Steps) -> list[str]:
    """All that shows that the card did not train as the CPU did."""
    problems = []
    if card.taken != len(card.losses):
        problems.append(
            f"the optimiser counts {card.taken:,} steps taken, and not {len(card.losses)}"
        )
    agrees = np.isclose(card.losses, cpu.losses, rtol=_LOSS_TOLERANCE, atol=0)[:JUDGED_STEPS]
    if not agrees.all():
        at = agrees.argmin()
        problems.append(
            f"its loss at step {at + 1} is {card.losses[at]:.4g}, the CPU's {cpu.losses[at]:.4g}"
        )
    errors = gradient_errors(card, cpu)
    if wrong := [name for name, error in errors.items() if not error <= _GRADIENT_TOLERANCE]:
        first = wrong[0].partition("/momentum/")[2]
        problems.append(
            f"{len(wrong)} of {len(errors)} gradients are wrong, such as that of {first}"
        )
    return problems


def gradient_errors(card: Steps, cpu: Steps) -> dict[str, float]:
    """For each weight, as a share of the CPU's gradient."""
    norms = {name: np.linalg.norm(gradient) for name, gradient in cpu.gradients.items()}
    floor = _SMALL * np.linalg.norm(list(norms.values()))
    differences = {x: card.gradients[x].astype(float) - cpu.gradients[x] for x in norms}
    return {x: float(np.linalg.norm(differences[x]) / max(norms[x], floor)) for x in norms}


def require_agreement(cpu: Steps, changes: Mapping[str, object], devices: Any = None) -> Steps:
    """Take as many steps on the card, and return them if they pass."""
    from reader_core.layers import hardware

    card = take_steps(len(cpu.losses), changes, devices)
    problems = faults(card, cpu) + ["its GRUs did not reach cuDNN"] * bool(hardware.missed_cudnn)
    if problems:
        precision = hardware.choose_precision(str(changes["precision"]))
        raise InputError(
            f"the {hardware.machine(precision).device} does not train as the CPU does, in "
            f"{precision}: {'; '.join(problems)}. CUDA_VISIBLE_DEVICES= trains on the CPU"
        )
    return card


if __name__ == "__main__":
    start_keras()
    from reader_core.layers.hardware import hide_cards

    hide_cards()
    take_steps(int(sys.argv[1]), {"precision": "float32"}).save(Path(sys.argv[2]))
