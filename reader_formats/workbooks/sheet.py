"""What a sheet shows. Each format's reader fills one in, so the rules here hold for them all."""

import itertools
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from reader_core.errors import InputError
from reader_formats import notation
from reader_formats.workbooks.cell_formats import shown

UNSAVED = "formulas whose results the file lacks are left out; open it and save it again"
VALUES_ONLY = "an .xlsb's hidden, struck and raised text is read as any other; save it as .xlsx"

_LAST_ROW = 2**20


class Purpose(NamedTuple):
    most_bytes: int  # of markup, unpacked
    most_cells: int
    keeps_struck: bool

    def require_room(self, cells: int) -> None:
        if cells > self.most_cells:
            raise InputError(f"over the limit of {self.most_cells:,} cells")


DOCUMENT, DATA = Purpose(10**8, 10**6, False), Purpose(10**9, 50_000_000, True)


class Style(NamedTuple):
    is_bold: bool = False
    is_struck: bool = False
    shift: float = 0  # positive if it is raised, and negative if it is lowered
    code: str = "General"  # the format of numbers


Runs = list[tuple[str, Style | None]]  # a cell's text in pieces; None is the cell's own style


class Sheet:
    """Rows and columns count from 1. Only filled cells are kept, so a far one costs no more."""

    def __init__(self, name: str, purpose: Purpose, from_1904: bool = False) -> None:
        self.name, self.purpose, self.from_1904 = name, purpose, from_1904
        self.rows: dict[int, dict[int, str]] = {}
        self.plain_rows: set[int] = set()  # with a cell that is not bold
        self.merged: list[tuple[int, ...]] = []  # the first and last row, and column
        self.boxes: list[tuple[int, str]] = []  # a text box's row, and its HTML
        self.doubts: dict[str, int] = {}  # what is not read as shown, with its first row
        self.hidden: dict[str, set[int]] = {"row": set(), "column": set()}
        self._count = 0

    def put(self, row: int, column: int, value: float | str | Runs, style: Style) -> None:
        if isinstance(value, list):
            value = self.spelled((text, look or style) for text, look in value)
        elif self._leaves_out(style):
            return
        if text := shown(value, style.code, self.from_1904):
            self.rows.setdefault(row, {})[column] = text
            if not style.is_bold:
                self.plain_rows.add(row)
            self._count += 1
            self.purpose.require_room(self._count)

    def hide(self, axis: str, first: int, last: int, is_grouped: bool) -> None:
        """Hide rows or columns, unless a reader can unfold them from their group."""
        if not is_grouped:
            self.hidden[axis].update(range(first, min(last, _LAST_ROW) + 1))

    def lift_filter(self) -> None:
        """A filter that was left on loses no rows. Excel marks them as it marks hidden ones."""
        self.hidden["row"].clear()

    def spelled(self, runs: Iterable[tuple[str, Style]]) -> str:
        """Text in several styles. What is struck still keeps the numbers on its two sides apart."""
        kept: list[tuple[str, float]] = []
        for text, style in (run for run in runs if run[0]):
            if not self._leaves_out(style):
                kept.append((text, style.shift))
            elif text != text.strip() or (kept and kept[-1][0][-1].isdigit()):
                kept.append((" ", 0))
        return notation.spelled(kept)

    def shown_rows(self) -> dict[int, dict[int, tuple[str, int]]]:
        """Each shown cell's text and width. One that is merged down stands in each of its rows."""
        hidden = self.hidden["column"]
        rows = {
            number: {at: (text, 1) for at, text in cells.items() if at not in hidden}
            for number, cells in sorted(self.rows.items())
            if number not in self.hidden["row"]
        }
        numbers = list(rows)
        for top, bottom, left, right in self.merged:
            text, covered = self.rows.get(top, {}).get(left), range(left, right + 1)
            first = next(at for at in itertools.count(left) if at not in hidden)
            if text and first <= right:
                for number in numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom + 1)]:
                    beside = {at: cell for at, cell in rows[number].items() if at not in covered}
                    rows[number] = beside | {first: (text, right - first + 1)}
        return rows

    def _leaves_out(self, style: Style) -> bool:
        return style.is_struck and not self.purpose.keeps_struck
