"""Where the cache lies. It holds copies of the user's text, so only the user can read it.

CARC_CACHE may name a folder that has other things in it. Ours are told by their names.
"""

import contextlib
import os
import re
from pathlib import Path

import platformdirs

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700

_PREPARED = re.compile(r"\.?([a-z]+)-[0-9a-f]{32}(?:\.\d+\.draft)?\.h5")


def cache_folder() -> Path:
    """Any of our files there that others can read, as a copied one may be, is closed to them."""
    folder = Path(os.environ.get("CARC_CACHE") or platformdirs.user_cache_dir("carc-tf"))
    for path in prepared_files(folder):
        with contextlib.suppress(OSError):  # another user's, or on a disk that is read-only
            if path.stat().st_mode & 0o077:
                path.chmod(PRIVATE_FILE)
    return folder


def prepared_files(folder: Path) -> dict[Path, str]:
    """The files of prepared data, and the kind of each."""
    named = ((path, _PREPARED.fullmatch(path.name)) for path in sorted(folder.glob("*.h5")))
    return {path: match[1] for path, match in named if match}


def make_private(folder: Path) -> None:
    """Make the folder if it is not there. One that the user made keeps its permissions."""
    folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
