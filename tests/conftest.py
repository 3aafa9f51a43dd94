import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets, which are not part of the repository."""
    folder = Path(os.environ.get("CARC_SHARED") or Path.home() / ".cache" / "carc-shared")
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}; set CARC_SHARED to its folder")
    return folder
