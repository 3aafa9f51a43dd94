"""A data file's content, whichever format it has."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from carc_reader.data_files.json_layouts import is_json, json_values
from carc_reader.data_files.spreadsheets import Needs, Table, read_separated, read_workbook
from reader_core.errors import InputError
from reader_core.files.opening import decode, read_bytes
from reader_formats.workbooks import workbook

logger = logging.getLogger(__name__)

MAX_BYTES = 8 * 10**9  # unpacked; SQuAD's training set has 30 MB


class Source:
    """A `table`, or else JSON's top-level `values` with their places."""

    def __init__(self, path: Path, needs: Needs) -> None:
        self.path = path
        self.table: Table | None = None
        self.values: list[tuple[str, Any]] = []
        self._doubts: dict[str, list[str]] = defaultdict(list)
        content = read_bytes(path, MAX_BYTES)
        if content.startswith(workbook.SIGNATURES):
            self.table = read_workbook(content, needs, self.doubt)
        elif not (text := decode(content, path)[0]) or text.isspace():
            raise InputError("the file is empty")
        elif is_json(path, text):
            self.values = list(json_values(text))
        else:
            self.table = read_separated(text, needs, self.doubt)

    def doubt(self, what: str, place: str) -> None:
        self._doubts[what].append(place)

    def warn(self) -> None:
        for what, places in self._doubts.items():
            logger.warning(
                "%s: %s: %d (first at %s)", self.path, what, len(places), "; ".join(places[:3])
            )


def claim_id(identifier: str, place: str, places: dict[str, str]) -> None:
    """Note in `places` where an id stands, unless it is taken."""
    if identifier in places:
        raise InputError(
            f"the id {identifier!r} is used twice, at {places[identifier]} and at {place}"
        )
    places[identifier] = place
