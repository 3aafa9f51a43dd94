"""Telling a run that is not learning, so that a table does not spend hours on it."""

from reader_core.training.history import History

JUDGED_AT, LEAST_F1 = 10_000, 10.0
OVER_STEPS, LEAST_GAIN = 5_000, 1.0


def is_not_learning(history: History) -> bool:
    """Whether it was under `LEAST_F1` at step `JUDGED_AT`, and had hardly risen in the steps
    before. Where no evaluation falls on one of the two steps, a wider span is taken."""
    f1 = {line["step"]: line["dev"]["f1"] for line in history if "dev" in line}
    judged = min((step for step in f1 if step >= JUDGED_AT), default=0)
    before = max((step for step in f1 if step <= judged - OVER_STEPS), default=0)
    return bool(before) and f1[judged] < LEAST_F1 and f1[judged] - f1[before] < LEAST_GAIN
