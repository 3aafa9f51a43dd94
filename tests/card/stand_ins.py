"""What takes a card's place where there is none."""

import ctypes
import functools
import subprocess
import tempfile
from pathlib import Path

import torch
from torch.utils._python_dispatch import TorchDispatchMode


@functools.cache
def _library(source):
    with tempfile.TemporaryDirectory() as folder:
        kernels, library = Path(folder, "kernels.cu"), Path(folder, "kernels.so")
        kernels.write_text(source)
        options = "-std=c++20", "-shared", "-fPIC", f'-DKERNELS="{kernels}"'
        host = Path(__file__).with_name("host.cpp")
        subprocess.run(["g++", *options, host, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def launch(source, name, blocks, threads, arguments):
    values = [each.data_ptr() if torch.is_tensor(each) else each or 0 for each in arguments]
    values = [*blocks, threads, *values]
    getattr(_library(source), f"run_{name}")((ctypes.c_longlong * len(values))(*values))


class NoWaiting(TorchDispatchMode):
    """Refuses what a CUDA graph can't hold: reading a tensor, or copying one from the host."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        assert not reads & set(operation.tags) and "lift_fresh" not in str(operation), operation
        return operation(*args, **(kwargs or {}))


class Recorder:
    """Does the work again where a card would replay it."""

    def rehearse(self, work):
        with NoWaiting():
            work()

    def record(self, work):
        return functools.partial(self.rehearse, work)

    @staticmethod
    def send(array, to):
        to.copy_(torch.as_tensor(array))
