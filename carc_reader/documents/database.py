"""What an index holds: files, their passages, and SQLite's full-text table of their words."""

import json
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from carc_reader.documents.passages import passages_of, without_page_numbers
from carc_reader.documents.terms import TOKENIZER, searchable
from carc_reader.documents.walking import File
from reader_core.errors import InputError
from reader_formats.extraction import FORMATS, Extracted, extract, suffix_of

# A few passages can't tell which words are rare: in three, BM25 ignores a word that two share.
# So the table of words begins with so many made-up ones, of a usual length, that match nothing.
FILLERS, _FILLER = 100, "0x0x " * 100

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, unit TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, file INTEGER, topic TEXT, text TEXT, layout TEXT);
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    topic, text, content = '', tokenize = '{TOKENIZER}');
"""


def prepare(database: sqlite3.Connection) -> None:
    database.executescript(_SCHEMA)
    if not database.execute("SELECT 1 FROM words WHERE rowid = -1").fetchone():
        rows = [(number, _FILLER) for number in range(-FILLERS, 0)]
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)
        database.commit()


def add(database: sqlite3.Connection, path: Path, file: File, is_named: bool) -> None:
    """A file that can't be read at all is kept with no unit, and its problem."""
    paragraphs, problems, unit = _read(path, file, is_named)
    paragraphs = without_page_numbers(paragraphs) if unit == "page" else paragraphs
    row = os.fsencode(path), file.stamp, unit, _storable("; ".join(problems))
    number = database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    layouts: dict[tuple[str, str], list] = {}  # a passage that is repeated is kept once
    for text, *layout, heading in passages_of(paragraphs):
        layouts.setdefault((_storable(f"{path.stem} {heading}"), _storable(text)), layout)
    for (topic, text), layout in layouts.items():
        values = number, topic, text, json.dumps(layout)
        inserted = database.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", values)
        passage = inserted.lastrowid
        words = passage, searchable(topic), searchable(text)
        database.execute("INSERT INTO words (rowid, topic, text) VALUES (?, ?, ?)", words)


def keep_only(database: sqlite3.Connection, is_current: Callable[[str, str], bool]) -> set[str]:
    """Forget each file for whose path and stamp this is false. Returns the paths of the others."""
    kept = set()
    for number, stored, stamp in database.execute("SELECT id, path, stamp FROM files").fetchall():
        if is_current(path := os.fsdecode(stored), stamp):
            kept.add(path)
        elif _remove(database, number) or not os.path.lexists(path):  # its text goes, or its name
            database.execute("PRAGMA user_version = 1")  # a scrub is owed, even after a kill
    if database.execute("PRAGMA user_version").fetchone()[0]:
        _scrub(database)
    return kept


def _read(path: Path, file: File, is_named: bool) -> Extracted:
    """A file that the user named may be any text."""
    if file.problem or not (is_named or suffix_of(path) in FORMATS):
        return Extracted([], [file.problem or "files of this kind are not read"], "")
    try:
        return extract(path)
    except (InputError, OSError) as error:
        return Extracted([], [getattr(error, "strerror", None) or str(error)], "")


def _storable(text: str) -> str:
    """SQLite refuses the lone surrogates of an undecodable name or a damaged file."""
    return text.encode(errors="replace").decode()


def _remove(database: sqlite3.Connection, file: int) -> int:
    """Returns how many passages it had. The table of words has to be told what to forget."""
    passages = database.execute("SELECT id, topic, text FROM passages WHERE file = ?", (file,))
    database.executemany(
        "INSERT INTO words (words, rowid, topic, text) VALUES ('delete', ?, ?, ?)",
        [(number, searchable(topic), searchable(text)) for number, topic, text in passages],
    )
    database.execute("DELETE FROM files WHERE id = ?", (file,))
    return database.execute("DELETE FROM passages WHERE file = ?", (file,)).rowcount


def _scrub(database: sqlite3.Connection) -> None:
    """Deleted words stay in FTS5's segments until those merge, and in spare bytes of pages."""
    database.execute("INSERT INTO words (words) VALUES ('optimize')")
    database.commit()
    database.executescript("VACUUM; PRAGMA user_version = 0")
