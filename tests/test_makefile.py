"""When `make` installs, with stand-ins for the installer and for nvidia-smi."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PLAIN, WITH_GPU = ".[dev,export,tensorboard]", ".[dev,export,tensorboard,gpu]"
INSTALLER = """#!/bin/sh
test -e offline && exit 1
mkdir -p "$2/bin" && ln -sf "$PWD/bin/python3" "$2/bin/python"
echo "$4"
"""


@pytest.fixture
def make(tmp_path):
    """Runs `make` in a copy, and gives what it asked to have installed."""
    for name in ("Makefile", "pyproject.toml", "constraints.txt", "requirements-torch.txt"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "requirements", tmp_path / "requirements")
    programs = tmp_path / "bin"
    programs.mkdir()
    for name, script in {"python3": INSTALLER, "nvidia-smi": '#!/bin/sh\necho "$LISTED"'}.items():
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)

    def run(*arguments, card=False):
        listed = "GPU 0: GeForce GTX 1080 Ti" if card else "No devices were found"
        variables = {"PATH": f"{programs}:{os.environ['PATH']}", "LISTED": listed}
        command = ["make", "--silent", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).split()

    return run


def test_the_gpu_extra_is_added_once_a_card_is_seen_and_then_kept(make):
    installs = [make("setup", card=card) for card in (False, False, True, True, False, True)]
    assert installs == [[PLAIN], [], [WITH_GPU], [], [], []]
    assert make("setup", "--what-if=constraints.txt") == [WITH_GPU]


def test_a_failed_attempt_to_add_it_is_repeated(make, tmp_path):
    make("setup")
    (tmp_path / "offline").touch()
    with pytest.raises(subprocess.CalledProcessError):
        make("setup", card=True)
    (tmp_path / "offline").unlink()
    assert make("setup", card=True) == [WITH_GPU]


def test_the_user_may_decide_instead_of_nvidia_smi(make):
    assert make("setup", "GPU_EXTRA=no", card=True) == [PLAIN]
    assert make("setup", "GPU_EXTRA=yes") == [WITH_GPU]
    assert make("setup", card=True) == []
    with pytest.raises(subprocess.CalledProcessError):
        make("setup", "GPU_EXTRA=1")


@pytest.mark.parametrize("ready", [".venv/ready", ".venv-torch/ready", ".venv-teacher/ready"])
def test_every_environment_follows_the_one_list(make, ready):
    assert make(ready) and not make(ready)
    assert make(ready, "--what-if=requirements/common.txt")
