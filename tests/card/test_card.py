import shutil

import pytest

from tests.support import TORCH_PYTHON, finish, start


@pytest.mark.torch
@pytest.mark.skipif(not shutil.which("g++"), reason="no compiler to stand in for a card")
def test_the_fused_bigru_and_the_replayed_step_compute_what_keras_does():
    output, _ = finish(start("-m", "tests.card.checks", python=TORCH_PYTHON, KERAS_BACKEND="torch"))
    assert all(f"{check}," in output for check in ("kernel", "steps")) and "dropout" in output
