"""How many cores this process may use. It needs no Keras, so it can be asked before that starts."""

import os


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
