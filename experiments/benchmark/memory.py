"""Peak memory, in GB."""

import re
import resource
import sys
from pathlib import Path

_STATUS = Path("/proc/self/status")


def host_peak() -> float:
    if _STATUS.exists():  # Linux's `getrusage` starts from the peak of the process's parent
        return int(re.findall(r"VmHWM:\s*(\d+)", _STATUS.read_text())[0]) * 1024 / 1e9
    return _peak_of(resource.RUSAGE_SELF)


def children_peak() -> float:
    return _peak_of(resource.RUSAGE_CHILDREN)


def _peak_of(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def gpu_peak() -> float | None:
    """Of the first card, if this process's Keras has one."""
    if "keras" not in sys.modules:
        return None
    import keras

    from reader_core.layers import hardware

    if not hardware.gpus():
        return None
    if keras.backend.backend() == "torch":
        import torch

        return torch.cuda.max_memory_reserved() / 1e9  # which counts what recorded steps hold
    import tensorflow as tf

    return tf.config.experimental.get_memory_info("GPU:0")["peak"] / 1e9
