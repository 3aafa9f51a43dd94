import os

import pytest

from reader_core.files import replacing, write_text


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize("old", [0o600, 0o400, 0o640, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, old):
    write_text(path := tmp_path / "out.csv", "old")
    assert mode(path) == 0o644
    path.chmod(old)
    with replacing(path) as draft:
        draft.write_text("new")
        assert mode(draft) == 0o600
    assert (path.read_text(), mode(path), list(tmp_path.iterdir())) == ("new", old, [path])
