"""The files of someone's own table, so that a report can tell of an edit without running them."""

import ast
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reader_cli.messages import PACKAGES
from reader_cli.process import import_file
from reader_core.files.digests import value_digest


def import_table(path: Path, runs: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The file's names, and the digests of it and of the neighbours that it imports. Their paths
    are from `runs`, so that they hold where a project is moved whole."""
    before = set(sys.modules)
    names, files = import_file(path), [path.resolve()]
    for name in sorted(sys.modules.keys() - before):
        package = name.partition(".")[0]
        file = Path(getattr(sys.modules[name], "__file__", None) or "")
        beside = files[0].parent / package
        is_neighbour = file == beside.with_suffix(".py") or file.is_relative_to(beside)
        if is_neighbour and file.suffix == ".py" and package not in PACKAGES:
            files.append(file)
    return names, {os.path.relpath(file, runs.resolve()): _digest(file) for file in files}


def edited(digests: Mapping[str, str], runs: Path) -> list[str]:
    """The names of those files that are still there, and whose code is now another."""
    files = {runs.resolve() / path: digest for path, digest in digests.items()}
    return [file.name for file, then in files.items() if file.is_file() and _digest(file) != then]


def _digest(file: Path) -> str:
    """Comments and layout don't count."""
    try:
        return value_digest(ast.unparse(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return ""
