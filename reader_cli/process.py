"""Setting up a command's process. It all has to happen before Keras is imported."""

import contextlib
import ctypes
import gc
import importlib
import logging
import mmap
import os
import platform
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reader_core.cores import usable_cores

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_MADV_HUGEPAGE = 14  # Linux's number; some builds of Python leave it out of `mmap`
_HUGE_PAGE_BYTES = 6 * 2**30


def start_keras() -> None:
    """Import Keras on a tuned and quiet backend. The user's own variables win."""
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # it compiles anew for each shape of batch
    # Parts of a batch run side by side, so each operation gets half of the cores.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(max(usable_cores() // 2, 1)))
    _keep_freed_memory()
    with _native_stderr_hidden(), _collector_paused():
        importlib.import_module("keras")
        importlib.import_module("reader_core.layers.hardware").gpus()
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
    # Mark the addresses that the heap will grow into for huge pages. This touches no memory.
    libc.malloc.restype, size = ctypes.c_void_p, ctypes.c_size_t(_HUGE_PAGE_BYTES)
    if block := libc.malloc(size):
        libc.madvise(ctypes.c_void_p(block & -mmap.PAGESIZE), size, _MADV_HUGEPAGE)
        libc.malloc(ctypes.c_size_t(2**20))  # above the block, so that no trim gives it back
        libc.free(ctypes.c_void_p(block))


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


@contextlib.contextmanager
def _native_stderr_hidden() -> Iterator[None]:
    """TensorFlow's first lines are written before it reads its log level."""
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] != "3":
        yield
        return
    original, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
        os.close(nowhere)
