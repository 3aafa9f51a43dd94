"""The schedule of HKUST's R-Net: the rate is halved whenever the dev loss stalls.

It is a function of the history, so a resumed run needs no state of its own.
"""

import math

from reader_core.training.history import History

CHECK_EVERY = 1_000  # steps; fixed, so that evaluating more often changes nothing that is learnt
PATIENCE = 3  # checks in a row with no new lowest loss


def halvings(history: History) -> int:
    """How often the rate has been halved. The loss at a halving is then the one to beat."""
    count, stalled, lowest = 0, 0, math.inf
    for line in history:
        if line["step"] % CHECK_EVERY or "dev" not in line:
            continue
        loss = line["dev"]["loss"]
        stalled = 0 if loss < lowest else stalled + 1
        if stalled == PATIENCE:
            count, stalled = count + 1, 0
        if not stalled:
            lowest = loss
    return count
