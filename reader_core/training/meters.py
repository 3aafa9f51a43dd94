"""Timing a training loop without making it wait for the device."""

import math
import time

import numpy as np

from reader_core.types import Tensor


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


class Pace:
    """Allows something at once, and from then on only after so many seconds."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.last = seconds, -math.inf

    def allows(self, anyway: bool) -> bool:
        now = time.monotonic()
        if allowed := anyway or now - self.last >= self.seconds:
            self.last = now
        return allowed
