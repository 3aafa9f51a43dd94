"""Compiling and launching CUDA source, with libraries that PyTorch's CUDA builds bring along."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

import torch

from reader_core.types import Tensor


def launch(
    source: str, name: str, blocks: tuple[int, int], threads: int, arguments: Sequence[Tensor]
) -> None:
    """On PyTorch's current stream. An argument is a contiguous tensor, None or an int."""
    from cuda.bindings import driver

    kernel = _kernel(source, name, torch.cuda.current_device())
    kinds = tuple(
        ctypes.c_int if isinstance(argument, int) else ctypes.c_void_p for argument in arguments
    )
    values = tuple(
        argument.data_ptr() if torch.is_tensor(argument) else argument or 0
        for argument in arguments
    )
    stream = driver.CUstream(torch.cuda.current_stream().cuda_stream)
    _checked(
        driver.cuLaunchKernel(kernel, *blocks, 1, threads, 1, 1, 0, stream, (values, kinds), 0)
    )


@functools.cache
def compiled(source: str, capability: tuple[int, int]) -> bytes:
    from cuda.bindings import nvrtc

    program = _checked(nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], []))
    options = [b"--std=c++17", b"--gpu-architecture=sm_%d%d" % capability]
    _checked(nvrtc.nvrtcCompileProgram(program, len(options), options))
    binary = b" " * _checked(nvrtc.nvrtcGetCUBINSize(program))
    _checked(nvrtc.nvrtcGetCUBIN(program, binary))
    return binary


@functools.cache
def _kernel(source: str, name: str, device: int) -> Any:
    from cuda.bindings import driver

    binary = compiled(source, torch.cuda.get_device_capability(device))
    module = _checked(driver.cuModuleLoadData(binary))
    return _checked(driver.cuModuleGetFunction(module, name.encode()))


def _checked(returned: tuple) -> Any:
    """These calls return a status, and then their result if they have one."""
    if returned[0]:
        raise RuntimeError(f"CUDA failed with {returned[0].name}")
    return returned[-1]
