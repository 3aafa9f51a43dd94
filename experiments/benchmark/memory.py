"""Peak memory, in GB."""

import resource
import sys


def host_peak(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def children_peak() -> float:
    return host_peak(resource.RUSAGE_CHILDREN)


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

        return torch.cuda.max_memory_allocated() / 1e9
    import tensorflow as tf

    return tf.config.experimental.get_memory_info("GPU:0")["peak"] / 1e9
