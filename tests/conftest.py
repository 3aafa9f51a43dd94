import os
from pathlib import Path

import pytest

from reader_cli.process import start_keras

os.environ["CUDA_VISIBLE_DEVICES"] = ""  # exact comparisons need the CPU's deterministic kernels
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")  # the tests themselves run side by side
start_keras()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets, which are not part of the repository."""
    folder = Path(os.environ.get("CARC_SHARED") or Path.home() / ".cache" / "carc-shared")
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}; set CARC_SHARED to its folder")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["CARC_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def vector_file(tmp_path_factory):
    from tests.support import sample_vectors

    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    lines = (
        f"{word} {' '.join(map(str, row))}\n" for word, row in zip(*sample_vectors(), strict=True)
    )
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tiny_carc():
    """Untrained, and never to be changed."""
    from tests.support import make_carc

    return make_carc(whole_passage_tokens=150, window_tokens=40)


@pytest.fixture
def untraced(monkeypatch):
    """Tracing a model takes longer than a few eager steps. Tests of whole processes still trace."""
    monkeypatch.setattr("reader_core.training.backends.on_tensorflow._traced", lambda f, **_: f)


def pytest_collection_modifyitems(items):
    """The slow tests go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("slow"))
