"""A page's spans in reading order: where they stand side by side, as columns or as a table."""

import itertools
import re
import statistics
from collections.abc import Iterator

from reader_formats.pdf.line_pieces import Line, Span, joined, lines_of

Table = list[list[list[Span]]]  # rows of cells of lines
Column = tuple[float, float]  # its left and right

_NUMERIC = re.compile(r"[\W\d]*\d[\W\d]*")


def blocks_of(spans: list[Span]) -> Iterator[Span | Table]:
    for flow in _flows(spans):
        lines, at = lines_of(flow), 0
        while at < len(lines):
            grid = list(_grid(lines, at))
            yield from _read(grid)
            at += len(grid)


def _flows(spans: list[Span]) -> list[list[Span]]:
    """Most files draw a column to its end, and then go up to the next."""
    runs: list[list[Span]] = []
    lowest = -float("inf")
    for span in spans:
        if span.baseline - lowest > 9 * span.size:
            runs.append([])
            lowest = span.baseline
        runs[-1].append(span)
        lowest = min(lowest, span.baseline)
    flows = runs[:1]
    for run in runs[1:]:
        # Some draw a table so too, or a form's values after its labels.
        heights = {round(span.baseline) + off for span in flows[-1][-500:] for off in (-1, 0, 1)}
        is_level = sum(round(span.baseline) in heights for span in run) > 0.8 * len(run)
        if is_level and len(run) > 1 and not _is_wordy(run):
            flows[-1] += run
        else:
            flows.append(run)
    return flows


def _columns(spans: list[Span], known: list[Column] | None = None) -> list[Column]:
    columns: list[Column] = []
    for left, right in sorted([(span.left, span.right) for span in spans] + (known or [])):
        if columns and left - columns[-1][1] < 0.6 * spans[0].size:
            columns[-1] = columns[-1][0], max(right, columns[-1][1])
        else:
            columns.append((left, right))
    return columns


def _grid(lines: list[Line], start: int) -> Iterator[Line]:
    """The lines from this one on that a white gutter runs through, or else this one alone."""
    yield lines[start]
    columns = _columns(lines[start])
    for at in range(start + 1, len(lines) if len(columns) > 1 else 0):
        merged = _columns(line := lines[at], columns)
        if len(merged) < (2 if len(line) > 1 else len(columns)) or _drop(lines[at - 1], line) > 4:
            return
        columns = merged
        yield line


def _drop(above: Line, line: Line) -> float:
    return (above[0].baseline - line[0].baseline) / line[0].size


def _is_wordy(spans: list[Span]) -> bool:
    return statistics.median(span.text.count(" ") + len(span.text) // 20 for span in spans) > 3


def _is_prose(spans: list[Span]) -> bool:
    """Whether its sentences run on from line to line."""
    run_on = sum(b.text[0].islower() or a.text[-1] == "," for a, b in itertools.pairwise(spans))
    return _is_wordy(spans) and run_on > 0.35 * (len(spans) - 1)


def _read(grid: list[Line]) -> Iterator[Span | Table]:
    spans, parted = list(itertools.chain(*grid)), [line for line in grid if len(line) > 1]
    columns = _columns(spans)
    gutter = max((b[0] - a[1] for a, b in itertools.pairwise(columns)), default=0)
    fewest = 2 if gutter > 1.5 * spans[0].size else 3  # wide spaces may line up by chance
    if len(parted) < fewest:
        yield from map(joined, grid)
        return
    texts = [[span for span in spans if left <= span.left <= right] for left, right in columns]
    numbers = [int(span.text) - at for at, span in enumerate(texts[0]) if span.text.isdecimal()]
    counts_lines = len(numbers) == len(texts[0]) >= 0.8 * len(grid) > 4 and len(set(numbers)) == 1
    if all(map(_is_prose, prose := texts[1:] if counts_lines else texts)):
        by_column = list(itertools.chain(*prose))
        orders = [span.order for line in parted for span in line]
        is_by_row = all(one < following for one, following in itertools.pairwise(orders))
        yield from by_column if is_by_row else sorted(by_column, key=lambda span: span.order)
        yield from [joined(texts[0])] if counts_lines else ()
        return
    rows = _rows(grid)
    stop = max(at for at, row in enumerate(rows, start=1) if sum(map(bool, row)) > 1)
    yield rows[:stop]
    yield from (span for row in rows[stop:] for cell in row for span in cell)


def _rows(grid: list[Line]) -> Table:
    most = max(map(len, grid))
    full = [line for line in grid if len(line) == most]
    if len(columns := _columns([span for line in full for span in line])) <= most:
        # Gutters would mislead where names are set to the left over numbers set to the right.
        places = zip(*full, strict=True)
        columns = [(min(x.left for x in spans), max(x.right for x in spans)) for spans in places]
    drops = [_drop(above, line) for above, line in itertools.pairwise(grid)]
    between_rows = sorted(drops)[len(drops) * 3 // 4]
    rows: Table = []
    for line, drop in zip(grid, [float("inf"), *drops], strict=True):
        cells: list[list[Span]] = [[] for _ in columns]
        for span in line:
            overlaps = [min(span.right, right) - max(span.left, left) for left, right in columns]
            cells[overlaps.index(max(overlaps))].append(span)
        cells = [[joined(cell)] if cell else [] for cell in cells]
        if rows and _goes_on(rows[-1], cells, drop, between_rows):
            rows[-1] = [above + cell for above, cell in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _goes_on(row: list[list[Span]], line: list[list[Span]], drop: float, usual: float) -> bool:
    """Whether a line holds the rest of cells that were too long for one."""
    pairs = [(above[-1], cell[0]) for above, cell in zip(row, line, strict=True) if above and cell]
    if drop > 1.6 or any(all(_NUMERIC.fullmatch(span.text) for span in pair) for pair in pairs):
        return False
    is_whole = all(line) or len(pairs) == sum(map(bool, row)) > 1
    runs_on = not line[0] or line[0][0].text[0].islower() or line[0][0].text[0] == "("
    is_new = sum(" " not in above.text and above.text[-1].isalnum() for above, _ in pairs) > 1
    is_close = drop < 0.95 or (drop < 0.85 * usual and not (is_whole and is_new))
    return is_close or (runs_on and not is_whole and not is_new)
