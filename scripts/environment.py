"""Makes a virtual environment for the Makefile: `environment.py FOLDER PIP-ARGUMENT...`.

With only a folder, it prints "other" if another Python made that one. It has to start on old
Pythons too, to tell their users so.
"""

import importlib.util
import subprocess
import sys
import venv
from pathlib import Path

OLDEST, NEWEST = (3, 11), (3, 14)
THIS_PYTHON = f"{sys.base_prefix} {sys.version}"


def is_of_this_python(folder: Path) -> bool:
    maker = folder / "made-by"
    return maker.exists() and maker.read_text() == THIS_PYTHON


def create(folder: Path) -> None:
    """Colab and Ubuntu have no `ensurepip`, so there the system's pip installs the new one."""
    has_ensurepip = importlib.util.find_spec("ensurepip") is not None
    if not has_ensurepip and importlib.util.find_spec("pip") is None:
        sys.exit(
            f"{sys.executable} has neither ensurepip nor pip. "
            "On Debian or Ubuntu: sudo apt install python3-venv"
        )
    venv.create(folder, clear=True, symlinks=True, with_pip=has_ensurepip)
    if not has_ensurepip:
        run(sys.executable, "-m", "pip", "--python", f"{folder}/bin/python", "install", "-q", "pip")
    (folder / "made-by").write_text(THIS_PYTHON)


def run(*command: str) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit("The installation failed: pip says why above.")


def main(folder: str, *requirements: str) -> None:
    if not requirements:
        print("" if is_of_this_python(Path(folder)) else "other")
        return
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        sys.exit(
            "This needs Python {}.{} to {}.{}, and {} is {}.{}. ".format(
                *OLDEST, *NEWEST, sys.executable, *sys.version_info
            )
            + "Name another: make setup PYTHON=python3.12"
        )
    print(f"Installing into {folder}: {' '.join(requirements)}", file=sys.stderr)
    # A folder's own Python, which is running this, must not delete that folder.
    if Path(sys.prefix).resolve() != Path(folder).resolve() and not is_of_this_python(Path(folder)):
        create(Path(folder))
    options = "--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt"
    run(f"{folder}/bin/python", "-m", "pip", "install", *options, *requirements)


if __name__ == "__main__":
    main(*sys.argv[1:])
