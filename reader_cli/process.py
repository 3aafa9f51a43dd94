"""Setting up a command's process. It all has to happen before Keras is imported."""

import contextlib
import ctypes
import gc
import importlib
import logging
import os
import platform
import runpy
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reader_core.cores import usable_cores

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def start_keras() -> None:
    """Import Keras on a tuned and quiet backend. The user's own variables win."""
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    # With a card, TensorFlow's warnings say why it failed to load. Without one, they are noise.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1" if shutil.which("nvidia-smi") else "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # it compiles anew for each shape of batch
    # Parts of a batch run side by side, so each operation gets half of the cores.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(max(usable_cores() // 2, 1)))
    _keep_freed_memory()
    with _collector_paused():
        importlib.import_module("keras")
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


def import_file(path: Path) -> dict[str, Any]:
    """Run a user's own Python file, which may import its neighbours, and return its names."""
    sys.path.append(str(path.resolve().parent))
    return runpy.run_path(str(path), run_name=path.stem)


def _keep_freed_memory() -> None:
    """glibc hands each step's large buffers back to the system, and faults them in again."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    libc.mallopt(_M_ARENA_MAX, 1)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """The imports make a million objects that live for good, which need never be searched."""
    first_time = "keras" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if first_time:
            gc.freeze()
        gc.enable()
