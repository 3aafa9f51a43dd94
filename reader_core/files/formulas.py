"""Keeping formulas out of every table that we write."""

import csv
import io
import re
from collections.abc import Iterable

# Apostrophes are skipped so that a cell which already looks guarded comes back unchanged.
_FORMULA = re.compile(r"'*(?![+-][\d.,]+\Z)\s*[=+@-]")


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    """CSV with an apostrophe before whatever a spreadsheet would run as a formula."""
    text = io.StringIO(newline="")
    csv.writer(text).writerows(
        ["'" + cell if _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def for_excel(rows: Iterable[Iterable[str]]) -> str:
    return "\ufeff" + csv_text(rows)  # without this mark Excel does not read UTF-8


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
