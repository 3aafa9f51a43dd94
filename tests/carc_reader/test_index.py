"""Which file the index finds, and what it keeps of the user's text."""

import os
import random
import shutil
import stat
from pathlib import Path
from unittest.mock import Mock

import pytest

from carc_reader.documents import database, walking
from carc_reader.documents.index import Index
from reader_cli.carc import main
from reader_core.files.cache import cached
from reader_formats.extraction import extract
from tests.support import invoke


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CARC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def folder_of(name, **texts):
    (folder := Path(name)).mkdir(parents=True)
    for stem, text in texts.items():
        (folder / f"{stem}.txt").write_text(text, encoding="utf-8")
    return folder


def found(index, question):
    index.refresh()
    return index.search([question], 10)[0]


def bytes_in(cache):
    return b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize(
    ("asked", "written", "other"),
    [
        ("C++", "C++", "C"),
        ("C", "C", "C++"),
        ("c#", "C♯", "C"),
        ("C++", "C++17", "C#"),
        ("Zurich", "Zu\u0308rich", "Bern"),
        ("Lodz", "Łódź", "Bern"),
        ("Tromsø", "Tromso", "Bern"),
        ("Strasse", "Straße", "Bern"),
        ("Αθηνα", "Αθήνα", "Bern"),
        ("office", "oﬃce", "Bern"),
        ("ﬁsh", "Ｆｉｓｈ", "Bern"),
        ("CO2", "CO₂", "Bern"),
        ("Acme", "Acme™", "Bern"),
        ("1931", "1931¹", "19311"),
        ("WHO", "WHO", "one who"),
        ("IT", "IT", "it"),
        ("AIDS", "AIDS", "aid"),
        ("US", "U.S.", "us"),
        ("SAD", "SAD", "sad"),
    ],
)
def test_a_word_is_found_however_it_is_set_and_is_told_from_its_like(asked, written, other):
    others = {f"a{number}": f"The {other} team began in {number}." for number in range(12)}
    folder = folder_of("notes", z=f"The {written} team, as we hear, began in spring.", **others)
    assert found(Index([folder]), f"When did the {asked} team begin?")[0].source == "notes/z.txt"


def test_a_word_counts_even_if_most_of_a_few_files_have_it():
    folder = folder_of("notes", a="The rent for the flat is due.", b="Flat rent.", c="A big dog.")
    assert found(Index([folder]), "How big is the flat's rent?")[-1].source == "notes/c.txt"


def test_swapped_folders_and_a_link_that_is_pointed_elsewhere_give_todays_text(monkeypatch):
    def stamp(status):  # on a disk whose clock is coarse, files written together have one time
        times = dict.fromkeys(("st_mtime_ns", "st_ctime_ns"), 0)
        return real(os.stat_result(status, times))

    real = walking._stamp
    monkeypatch.setattr(walking, "_stamp", stamp)
    first, second = folder_of("a", note="Ann won."), folder_of("b", note="Bob won.")
    (link := Path("current")).symlink_to(first)
    direct, linked = Index([first]), Index([link])
    assert [found(each, "won")[0].passage.text for each in (direct, linked)] == ["Ann won."] * 2
    for old, new in ((first, "c"), (second, first), (Path("c"), second)):
        old.rename(new)
    assert [found(each, "won")[0].passage.text for each in (direct, linked)] == ["Bob won."] * 2
    link.unlink()
    link.symlink_to(second)
    (hit,) = found(linked, "won")
    assert (hit.passage.text, hit.source) == ("Ann won.", "current/note.txt")


def test_what_is_left_out_of_a_file_is_named(monkeypatch):
    def partly(path):
        return extract(path)._replace(warnings=["no text on page 2"] if path.stem == "a" else [])

    monkeypatch.setattr(database, "extract", partly)
    index = Index([folder_of("notes", a="Ann won.", b="Bob lost.")])
    message = "notes/a.txt is read in part: no text on page 2"
    assert list(map(str, index.refresh())) == [message] and not index.refresh()
    result = invoke(main, "index", "notes")
    assert message in result.stderr and '"files": 2, "skipped": 0' in result.stdout


@pytest.mark.parametrize("error", [KeyError, RecursionError, MemoryError])
def test_a_file_that_makes_its_parser_fail_is_skipped_and_named(monkeypatch, error):
    monkeypatch.setattr("reader_formats.markdown.write_markdown", Mock(side_effect=error))
    (folder_of("notes", b="Ann won.") / "a.md").write_text("Bob won.")
    (problem,) = (index := Index([Path("notes")])).refresh()
    assert str(problem).startswith("notes/a.md is skipped: it is damaged")
    assert [hit.source for hit in found(index, "Who won?")] == ["notes/b.txt"]


def test_deleted_and_replaced_words_leave_the_bytes_of_every_index(cache):
    draw = random.Random(0)
    secrets = {f"n{n}q": "".join(draw.choices("bcdfghjklmnpqrtvwxz", k=12)) for n in range(200)}
    texts = {name: f"It is {word}. " * draw.randint(1, 90) for name, word in secrets.items()}
    index = Index([folder := folder_of("all/notes", **texts)])
    Index([folder.parent]).refresh()
    index.refresh()
    for _ in range(4):
        gone = {name: secrets.pop(name) for name in draw.sample(sorted(secrets), 20)}
        for name in gone:
            (folder / f"{name}.txt").unlink()
        (folder / f"{name}.txt").write_text("It is struck out.")
        index.refresh()
        kept = bytes_in(cache)
        assert not [word for word in gone.values() if word[4:].encode() in kept]
        assert all(word.encode() in kept for word in secrets.values())


def test_a_busy_file_that_is_not_read_costs_no_scrub_until_its_name_goes(monkeypatch):
    monkeypatch.setattr(database, "_scrub", scrub := Mock())
    index = Index([folder := folder_of("notes", a="Ann won.")])
    for size in (1, 2):
        (folder / "busy.db").write_bytes(bytes(size))
        index.refresh()
    assert not scrub.called
    (folder / "busy.db").unlink()
    index.refresh()
    assert scrub.called


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename("moved")])
def test_the_index_of_a_folder_that_is_gone_goes_by_itself(cache, remove):
    Index([secret := folder_of("secret", a="The word is xylograph.")]).refresh()
    (cache / "documents" / f"{'0' * 32}.sqlite").write_text("an older version's xylograph")
    remove(secret)
    Index([folder_of("other", a="Ann won.")]).refresh()
    assert b"xylograph" not in bytes_in(cache) and b"secret" not in bytes_in(cache)
    shutil.rmtree("other")
    invoke(main, "score", "--help")  # as any command does
    assert not bytes_in(cache)


def test_the_cache_is_private_and_a_command_shows_and_clears_it(cache):
    Index([folder := folder_of("notes", a=" ".join(map(str, range(30_000))))]).refresh()
    cached("corpus", "key", lambda: {"words": ["Ann"]})
    assert {stat.S_IMODE(path.stat().st_mode) for path in [cache, *cache.rglob("*")]} == {
        0o600,
        0o700,
    }
    (cache / "mine.h5").write_text("not ours")
    index, prepared, total = invoke(main, "cache").stdout.splitlines()
    assert index.endswith(f" MB  the index of {folder.resolve()}") and float(index.split()[0]) > 0.2
    assert prepared.endswith("corpus (1)") and total.endswith(str(cache))
    assert "deleted" in invoke(main, "cache", "--clear").stdout
    assert [path.name for path in cache.rglob("*") if path.is_file()] == ["mine.h5"]
