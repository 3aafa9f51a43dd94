"""What this machine has, and the precision that suits it."""

import contextlib
import contextvars
import functools
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import keras

from reader_core.cores import usable_cores
from reader_core.errors import InputError
from reader_core.machines import Machine

logger = logging.getLogger(__name__)

_GPU_ADVICE = (
    "`make setup` installs TensorFlow's CUDA libraries in a checkout, and elsewhere "
    f"`{sys.executable} -m pip install 'carc-tf[gpu]'` does"
)

missed_cudnn: set[str] = set()  # the dtypes in which a GRU on a card has fallen back to a loop

_products_only = contextvars.ContextVar("products_only", default=False)


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]


@functools.cache
def gpus() -> tuple[Gpu, ...]:
    """The cards that Keras's backend can use."""
    if keras.backend.backend() == "torch":
        import torch

        return tuple(
            Gpu(torch.cuda.get_device_name(index), torch.cuda.get_device_capability(index))
            for index in range(torch.cuda.device_count())
        )
    import tensorflow as tf

    cards = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return tuple(
        Gpu(card.get("device_name", "GPU"), card.get("compute_capability", (0, 0)))
        for card in cards
    )


def hide_cards() -> None:
    """Before any tensor is made. PyTorch goes by CUDA_VISIBLE_DEVICES alone."""
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")


def runs_compiled_loops() -> bool:
    """Whether a BiGRU runs on our own loops for the CPU, and not on the backend's."""
    return keras.backend.backend() == "tensorflow" and not gpus()


def runs_tensorflow_on_card() -> bool:
    return keras.backend.backend() == "tensorflow" and bool(gpus())


def runs_own_kernels() -> bool:
    """Whether new tensors are PyTorch's on an NVIDIA card, which `keras.device` can change, and
    that build of PyTorch has brought the means to compile for it."""
    if keras.backend.backend() != "torch" or not gpus():
        return False
    return keras.ops.empty((0,)).is_cuda and _has_cuda_bindings()


@functools.cache
def _has_cuda_bindings() -> bool:
    import torch

    return bool(torch.version.cuda and find_spec("cuda") and find_spec("cuda.bindings"))


def choose_precision(setting: str) -> str:
    """Float16 where every card has tensor cores, which came with compute capability 7.0.

    A GTX 1080 Ti is 6.1, and the GTX 16 series is 7.5 without them. Float16 is chosen over
    bfloat16 because cuDNN's GRU takes it on every backend. With no card, bfloat16 where the CPU
    gains from it.
    """
    if setting != "auto":
        return setting
    if not (cards := gpus()):
        return "bfloat16" if runs_compiled_loops() and gains_from_bfloat16() else "float32"
    tensor_cores = [card.capability >= (7, 0) and "GTX 16" not in card.name for card in cards]
    return "float16" if all(tensor_cores) else "float32"


def require_kernels(cards: Sequence[Gpu], built_for: Sequence[str]) -> None:
    """Refuse a card that is older than all of a PyTorch build's targets, such as "sm_75"."""
    targets = [divmod(int(number), 10) for number in re.findall(r"\d+", " ".join(built_for))]
    for card in cards:
        if targets and card.capability < min(targets):
            raise InputError(
                f"this build of PyTorch has no kernels for the {card.name}: install its CUDA 12.6 "
                "build, which has them"
            )


@contextlib.contextmanager
def computing_in(precision: str) -> Iterator[None]:
    """Layers that are made inside compute in `precision`, and keep float32 weights.

    On a CPU only the GRUs' products take bfloat16, since elsewhere its casts cost what it saves.
    """
    before = keras.config.dtype_policy()
    token = _products_only.set(precision == "bfloat16" and runs_compiled_loops())
    precision = "float32" if _products_only.get() else precision
    keras.config.set_dtype_policy(precision if precision == "float32" else f"mixed_{precision}")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
        _products_only.reset(token)


def products_in_bfloat16() -> bool:
    return _products_only.get()


def limit_gpu_memory(gigabytes: float) -> None:
    """Cap each card's memory. TensorFlow allows it only before the first tensor is made."""
    if not gigabytes or not gpus():
        return
    if keras.backend.backend() == "torch":
        import torch

        for index in range(len(gpus())):
            share = gigabytes * 1e9 / torch.cuda.get_device_properties(index).total_memory
            torch.cuda.set_per_process_memory_fraction(min(share, 1.0), index)
        return
    import tensorflow as tf

    cap = [tf.config.LogicalDeviceConfiguration(memory_limit=int(gigabytes * 1e9 / 2**20))]
    try:
        for card in tf.config.get_visible_devices("GPU"):
            if tf.config.get_logical_device_configuration(card) != cap:
                tf.config.set_logical_device_configuration(card, cap)
    except RuntimeError as error:
        raise InputError("gpu_memory_gb must be set before TensorFlow uses the card") from error


def has_amx() -> bool:
    """Whether the CPU has the matrix unit that makes bfloat16 fast."""
    return "amx_bf16" in _cpu_info()


def gains_from_bfloat16() -> bool:
    """AMD's vectors multiply twice as fast in it. Intel's gain is in AMX, which our loops lack."""
    return "avx512_bf16" in _cpu_info() and "AuthenticAMD" in _cpu_info()


def _cpu_info() -> str:
    """What Linux says of the processor; nothing on other systems."""
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""


def machine(precision: str) -> Machine:
    """What computes here."""
    backend = keras.backend.backend()
    if gpus():
        return Machine(", ".join(card.name for card in gpus()), 0, "", backend, precision)
    text = _cpu_info()
    model_name = re.search(r"model name\s*: (.+)", text)
    name = model_name[1] if model_name else platform.processor() or platform.machine()
    vectors = "AVX-512" if " avx512f" in text else "AVX2" if " avx2" in text else ""
    return Machine(name, usable_cores(), vectors, backend, precision)


def note_missed_cudnn(dtype: str) -> None:
    """Warns once for each dtype."""
    if dtype not in missed_cudnn:
        missed_cudnn.add(dtype)
        logger.warning(
            "The GRUs can't reach cuDNN, and run many times slower: Keras finds no kernel of it "
            "for %s on this device. %s.",
            *(dtype, _GPU_ADVICE),
        )


def warn_of_unused_card() -> None:
    if gpus() or "CUDA_VISIBLE_DEVICES" in os.environ or not shutil.which("nvidia-smi"):
        return
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    if listed.stdout.startswith("GPU"):
        logger.warning(
            "%s can't use this machine's card (%s), so the CPU trains. %s.",
            keras.backend.backend(),
            listed.stdout.split(" (UUID")[0],
            _GPU_ADVICE if keras.backend.backend() == "tensorflow" else "Install its CUDA build",
        )
