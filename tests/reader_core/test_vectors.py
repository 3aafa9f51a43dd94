import gzip
import zipfile

import numpy as np
import pytest

from reader_core.errors import InputError
from reader_core.files.cache import cache_path, cached
from reader_core.text.vectors import read_vectors

CLEAN = "the 1 2\n. . . 3 4\nthe 9 9\nAnn 5 6\nann 0 1\nbob 7 8\nrare 2 2\n"


def write(folder, name, text):
    path = folder / name
    if name.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("glove.txt", text)
    else:
        path.write_bytes((gzip.compress if name.endswith(".gz") else bytes)(text.encode()))
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.txt", CLEAN),
        ("v.vec", "7 2\n" + CLEAN.replace("\n", " \n")),
        ("v.txt", "\ufeff" + CLEAN.replace("\n", "\r\n\r\n")),
        ("v.txt", CLEAN.replace("\n", "\r")),
        ("v.txt", CLEAN.replace(" ", "  ")),
        ("v.zip", CLEAN),
        ("v.txt.gz", CLEAN),
    ],
)
def test_frequent_and_wanted_words_are_kept_and_the_first_of_a_repeat(tmp_path, name, text):
    words, table = read_vectors(write(tmp_path, name, text), ["Bob", "Ann", "Eve"], frequent=2)
    assert words == ["the", ". . .", "bob", "Ann"]
    assert table.tolist() == [[1, 2], [3, 4], [7, 8], [5, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nb 1 2\nc 1\n", "line 3 has 1 numbers, not 2"),
        ("a 1 2\nb 1 nan\n", "line 2 has a value that is not a finite number"),
        ("a 1 2\nz 1 2\nb 1 2 3\nc 1 2 3\n", "line 4 has 3 numbers, not 2"),
        ("a 1\nb 1 2\n", "line 2 has 2 numbers, not 1 as line 1"),
        ("a 1 2\n. . . 3\n", "line 2 has 1 numbers, not 2"),
        ("3 2\na 1 2\nb 1 2\n", "line 3: it is cut short, with 2 of the 3 rows"),
        ('{"data": []}', "line 1 is not a word and its numbers"),
        ("", "no vector"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"v.txt: .*{message}"):
        read_vectors(write(tmp_path, "v.txt", text), [], frequent=10)


WORD2VEC = b"2 3\nthe " + np.array([0.1, -0.2, 0.3], "<f4").tobytes() + b"\nof " + bytes(12)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WORD2VEC, "word2vec's binary format.*binary=True"),
        (gzip.compress(WORD2VEC), "word2vec's binary format"),
        ((793712314).to_bytes(4, "little") + bytes(9), r"fastText's binary format.*\.vec"),
        (b"\x80\x04\x95" + bytes(9), "a pickle.*save_word2vec_format"),
        (b"PAR1" + bytes(9), "a Parquet file.*read_parquet"),
    ],
    ids=["word2vec", "gzipped", "fastText", "gensim", "Parquet"],
)
def test_a_binary_format_is_named_with_its_way_out(tmp_path, content, message):
    (tmp_path / "v.bin").write_bytes(content)
    with pytest.raises(InputError, match=f"v.bin: this is {message}"):
        read_vectors(tmp_path / "v.bin", [], frequent=10)


def test_short_rows_of_accented_words_are_not_taken_for_binary(tmp_path):
    assert read_vectors(write(tmp_path, "v.vec", "2 1\né 1\nà 2\n"), [], 2).words == ["é", "à"]


def test_the_cache_prepares_once_for_each_key_and_again_if_damaged():
    calls = []

    def prepare():
        calls.append(None)
        return {"words": ["é", "\ud800"], "table": np.arange(3)}

    for key in ("a", "a", "b"):
        fields = cached("test", key, prepare)
        assert (fields["words"], fields["table"].tolist()) == (["é", "\ud800"], [0, 1, 2])
    assert len(calls) == 2
    cache_path("test", "a").write_bytes(b"damaged")
    cached("test", "a", prepare)
    assert len(calls) == 3
