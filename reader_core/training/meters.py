"""Watching a training loop without making it wait for the device at every step."""

import math
import time

import keras
import numpy as np

from reader_core.errors import DivergedError
from reader_core.types import Tensor

_MOST_OVERFLOWS = 20  # in a row, which take the loss scale from its first 32,768 to far under 1


class Meter:
    """The mean loss and the speed of the steps since the history's last line."""

    def __init__(self) -> None:
        self.losses: list[Tensor] = []
        self.examples, self.began = 0, time.perf_counter()
        self.first_speed = 0.0

    def add(self, loss: Tensor, examples: int, compiled: bool) -> None:
        self.losses.append(loss)
        self.examples += examples
        if compiled:  # that step's speed stands only if no other follows
            self.first_speed = self.reading()["examples_per_second"]
            self.examples, self.began = 0, time.perf_counter()

    def reading(self) -> dict[str, float]:
        """Waits for the steps."""
        self.losses = list(map(float, self.losses))
        speed = self.examples / (time.perf_counter() - self.began) or self.first_speed
        return {"loss": float(np.mean(self.losses)), "examples_per_second": round(speed, 2)}

    def steps_since_diverging(self) -> int:
        finite = list(map(math.isfinite, self.losses))
        return 0 if all(finite) else len(finite) - 1 - finite.index(False)


class OverflowWatch:
    """In float16, a step whose gradient overflows changes nothing but halve the loss scale."""

    def __init__(self, optimizer: keras.Optimizer, step: int) -> None:
        self.optimizer = optimizer
        self.since, self.scale_then = step, self._scale()

    def require_steps(self, step: int) -> None:
        skipped, scale = step - self.since, self._scale()
        if not 0 < scale == math.ldexp(self.scale_then, -skipped):
            self.since, self.scale_then = step, scale
        elif skipped >= _MOST_OVERFLOWS:
            raise DivergedError(
                f"no step has been taken since step {self.since}, as every gradient overflows in "
                "float16: add --set precision=float32"
            )

    def _scale(self) -> float:
        scales_loss = isinstance(self.optimizer, keras.optimizers.LossScaleOptimizer)
        return float(self.optimizer.dynamic_scale.numpy()) if scales_loss else 1.0


class Pace:
    """Allows something at once, and from then on only after so many seconds."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.last = seconds, -math.inf

    def allows(self, anyway: bool) -> bool:
        now = time.monotonic()
        if allowed := anyway or now - self.last >= self.seconds:
            self.last = now
        return allowed
