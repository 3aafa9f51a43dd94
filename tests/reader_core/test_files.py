import os
import struct

import pytest

from reader_core.errors import InputError
from reader_core.files.opening import decode
from reader_core.files.writing import copy_files, replacing, write_text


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


def test_a_replaced_file_keeps_its_access_list_but_not_its_time(tmp_path):
    """With a list, the mode's middle digit is the most that any entry grants, not the group's."""
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]  # one more reader
    granted = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    write_text(path := tmp_path / "out.csv", "old")
    try:
        os.setxattr(path, "system.posix_acl_access", granted)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    os.utime(path, (0, 0))
    write_text(path, "new")
    assert os.getxattr(path, "system.posix_acl_access") == granted and path.stat().st_mtime > 0


def test_a_folder_that_is_written_again_stays_private(tmp_path):
    for name in ("new", "old"):
        write_text(tmp_path / name / "assets" / "words", name)
    (folder := tmp_path / "old").chmod(0o700)
    (words := folder / "assets" / "words").chmod(0o600)
    copy_files(tmp_path / "new", folder)
    assert (words.read_text(), mode(words), mode(folder)) == ("new", 0o600, 0o700)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It costs £5 for ½ m³", "cp1252"),
        ("Renée", "utf-16"),
        ("Renée", "utf-32"),
        ("これは日本語の文章です。東京は、日本の首都です。", "shift_jis"),
        ('<meta charset="latin1">“£5”', "cp1252"),
        ('<meta charset="utf-8">£5 or £6', "cp1252"),
        (f'<!--{" " * 2000}--><meta charset="koi8-r">Аня', "koi8-r"),
        ('<?xml version="1.0" encoding="koi8-r"?><p>Аня', "koi8-r"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_text_is_read_in_its_encoding(text, encoding):
    assert decode(text.encode(encoding), "a", is_html=text.startswith("<"))[0] == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PAR1\x15\x04", "a Parquet file.*read_parquet"),
        (b"\xff\xff\xff\xff\x10\0", "an Arrow file.*to_json"),
        (rb"{\rtf1 Ann}", "an RTF file.*save it as .docx"),
        (bytes(range(1, 256)), "binary data"),
    ],
    ids=["Parquet", "Arrow", "RTF", "noise"],
)
def test_what_is_not_text_is_named_with_its_way_out(content, message):
    with pytest.raises(InputError, match=message):
        decode(content, "a")
