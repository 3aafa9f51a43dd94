"""What a run's history says. It has a line at least every 50 steps, some with `dev` scores."""

from typing import Any

from reader_core import stored
from reader_core.machines import Machine

Line = dict[str, Any]
History = list[Line]


def last_step(history: History) -> int:
    return history[-1]["step"] if history else 0


def best_line(history: History, metric: str) -> Line:
    """That of the model which is kept. The latest wins a tie, as a small dev set often gives."""
    evaluated = [line for line in reversed(history) if "dev" in line and "model_lost" not in line]
    return max(evaluated, key=lambda line: line["dev"][metric], default=history[-1])


def is_out_of_patience(history: History, metric: str, patience: int) -> bool:
    """Whether the last `patience` evaluations brought no new best. 0 is patient for ever."""
    scores = [line["dev"][metric] for line in history if "dev" in line]
    return bool(scores) and 0 < patience < len(scores) - scores.index(max(scores))


def machines_of(history: History) -> list[Machine]:
    """In order. A line names its machine only where the run began or moved."""
    return [stored.machine(line) for line in history if "hardware" in line]
