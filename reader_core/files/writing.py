"""Writing files whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reader_core.errors import InputError

RUN_FILES = (
    "model.keras",
    "start.keras",
    "checkpoint.h5",
    "settings.json",
    "history.jsonl",
    "curves.png",
)


def check_out(out: Path, inputs: Iterable[str | Path], suffixes: Sequence[str] = ()) -> None:
    """Refuse, before any work is done, a file that can't be written or would replace an input."""
    if out.is_dir():
        raise InputError(f"{out}: this is a folder, not a file")
    for given in map(Path, inputs) if out.exists() else ():
        # Of a folder, we read a run's own files or a data set's questions.
        is_read = out.name in RUN_FILES or out.suffix in (".txt", ".question")
        inside = is_read and given.is_dir() and out.resolve().is_relative_to(given.resolve())
        if inside or (given.exists() and out.samefile(given)):
            raise InputError(f"{out}: this would replace an input; choose another name")
    if suffixes and out.suffix.lower() not in suffixes:
        raise InputError(f"{out}: the name must end in {' or '.join(suffixes)}")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only once it is whole and on disk.

    Whoever could not read the old file can read neither the draft nor the new one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.stem}.{os.getpid()}.draft{path.suffix}")
    try:
        if is_there := path.is_file():
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600, exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if is_there:
            _give_access_as(path, draft)
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # the user knows no draft
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def _give_access_as(path: Path, draft: Path) -> None:
    old, new = path.stat(), draft.stat()
    mode = old.st_mode & 0o777
    if new.st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except OSError:  # the user is not in that group, so its rights must not go to theirs
            mode &= ~0o070
    with contextlib.suppress(PermissionError):  # a file system with no modes, such as FAT
        shutil.copystat(path, draft)  # for an access list, without which the mode grants more
        os.utime(draft)
        draft.chmod(mode)
        if new.st_uid != old.st_uid:  # only root may, as in a container
            os.chown(draft, old.st_uid, -1)


def copy_files(source: Path, folder: Path) -> None:
    """Unlike `copytree`, this keeps the permissions of the files and folders that are there."""
    for path in filter(Path.is_file, source.rglob("*")):
        with replacing(folder / path.relative_to(source)) as draft:
            shutil.copyfile(path, draft)


def remove_drafts(folder: Path) -> None:
    """Delete the drafts that killed processes left in `folder`."""
    for draft in folder.glob(".*.draft.*"):
        draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
