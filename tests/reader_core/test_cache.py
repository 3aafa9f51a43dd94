import stat

from reader_core.files.cache import cache_path, cached
from tests.support import DATA, finish, start

FULL_DISK = """
import resource, signal, sys, numpy as np, cloze_reader
from cloze_reader.corpus import Corpus
from reader_core.files.cache import cached
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
for room in (0, 3000, 30_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
    print(len(cached("test", room, lambda: {"table": np.arange(100_000)})["table"]))
    try:
        Corpus.open(sys.argv[1], "train", "NE")
    except cloze_reader.InputError as error:
        print(error)
"""


def test_a_full_disk_means_no_cache_or_one_line_and_never_a_crash(tmp_path):
    output, errors = finish(start("-c", FULL_DISK, DATA / "sample-cbt", CARC_CACHE=str(tmp_path)))
    refusal = f"{tmp_path}: File too large; make room, or set CARC_CACHE to another folder"
    assert output.splitlines() == ["100000", refusal] * 3
    assert errors.count("is not cached") == 3 and not list(tmp_path.iterdir())


def test_only_the_user_can_read_the_cache(tmp_path, monkeypatch):
    def permissions(*paths):
        return [stat.S_IMODE(path.stat().st_mode) for path in paths]

    monkeypatch.setenv("CARC_CACHE", str(folder := tmp_path / "cache"))
    path = cache_path("test", "key")
    cached("test", "key", lambda: {"words": ["private"]})
    assert permissions(folder, path) == [0o700, 0o600]

    (other := folder / "model.h5").touch()
    for each in (path, other):
        each.chmod(0o644)
    assert cached("test", "key", dict) == {"words": ["private"]}
    assert permissions(path, other) == [0o600, 0o644]
