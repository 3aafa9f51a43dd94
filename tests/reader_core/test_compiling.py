"""The CPU's loops take a minute to compile, so two tiny modules stand in for them."""

import importlib
import logging
import os
import platform
import resource
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from reader_core.layers.cpu import caching

LOOP = """
from reader_core.layers.cpu.vectors import compiled
from tiny_constants import NUMBER

@compiled
def number():
    return NUMBER
"""


@pytest.fixture
def sources(tmp_path, monkeypatch):
    folder = tmp_path / "loops"
    folder.mkdir()
    (folder / "tiny_loop.py").write_text(LOOP)
    (folder / "tiny_constants.py").write_text("NUMBER = 1")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(logging.getLogger("reader_core"), "propagate", True)  # for `caplog`
    return folder


def start():
    """Calls the loop as a new process would. Gives its number, and where its code came from."""
    caching._stamp.cache_clear()
    caching._warn_of_no_cache.cache_clear()
    for name in ("tiny_loop", "tiny_constants"):
        sys.modules.pop(name, None)
    number = importlib.import_module("tiny_loop").number
    return number(), "loaded" if number.stats.cache_hits else "compiled"


def kept(sources):
    return list((sources / "__pycache__").iterdir())


def test_an_edit_to_another_file_is_compiled_and_replaces_the_old_code(sources):
    assert [start(), start()] == [(1, "compiled"), (1, "loaded")]
    (sources / "tiny_constants.py").write_text("NUMBER = 2")
    (sources / ".#tiny_constants.py").symlink_to("an editor's lock")
    assert [start(), start()] == [(2, "compiled"), (2, "loaded")]
    (sources / "tiny_loop.py").write_text(f"\n{LOOP}")  # the line's number is in the file's name
    assert start() == (2, "compiled")
    assert len(kept(sources)) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda code: code[:-1], lambda code: code[:500] + bytes(50) + code[550:]],
    ids=["empty", "cut", "zeroed"],
)
def test_a_damaged_cache_heals(sources, damage):
    start()
    (path,) = kept(sources)
    path.write_bytes(damage(path.read_bytes()))
    assert [start(), start()] == [(1, "compiled"), (1, "loaded")]


def test_with_no_folder_to_write_it_compiles_and_says_so(sources, caplog):
    for folder in (sources / "__pycache__", Path.home()):
        folder.touch()  # a file in the way stops root too
    assert [start(), start()] == [(1, "compiled"), (1, "compiled")]
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_a_full_disk_neither_stops_it_nor_brings_back_old_code(sources, caplog):
    start()
    (sources / "tiny_constants.py").write_text("NUMBER = 2")
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, hard))
    try:
        on_full_disk = start()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    assert on_full_disk == (2, "compiled") and not kept(sources)
    assert "File too large" in caplog.text
    assert [start(), start()] == [(2, "compiled"), (2, "loaded")]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's features")
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"NUMBA_CPU_NAME": "generic"}, "4 16 False"),
        ({"NUMBA_ENABLE_AVX": "0"}, "4 16 False"),
        ({"NUMBA_CPU_FEATURES": "+avx512f,+avx512bf16,-avx512bw"}, "16 32 False"),
        ({"NUMBA_CPU_FEATURES": "+avx512f,+avx512bf16,-avx512fp16,-fma4"}, "16 32 True"),
    ],
)
def test_vectors_follow_the_processor_that_numba_compiles_for(variables, expected):
    program = (
        "from reader_core.layers.cpu.vectors import *; print(LANES, REGISTERS, MULTIPLIES_PAIRS)"
    )
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=inherited | variables, text=True
    )
    assert printed.strip() == expected
