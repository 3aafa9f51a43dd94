"""Page numbers, and running heads and feet, which would cut a sentence at each page's end."""

import itertools
import re
from collections import Counter

from reader_formats.paragraphs import PAGE_NUMBER
from reader_formats.pdf.line_pieces import Line, Span, joined, lines_of
from reader_formats.pdf.words import Page

_MARGIN = 0.15  # of a page's height
_NAMED_PAGE = re.compile(r"\bpage \d+(?: of \d+)?$", re.IGNORECASE)


def furniture(pages: list[Page], spans: list[list[Span]], size: float) -> dict[Span, Span | None]:
    """The spans that are no part of the running text, each with what is kept in its place.
    Nothing is lost but a head that was kept before, and a page's number that is its place."""
    all_lines = [lines for lines in map(lines_of, spans) if lines]
    outer = (span for lines in all_lines for line in lines[:3] + lines[-3:] for span in line)
    steps = Counter(step for step, _ in {(_step(span), span.page) for span in outer})
    counting = {step for step, count in steps.items() if count > max(1, len(pages) / 10)} - {None}
    sure = {step for step in counting if steps[step] > max(2, len(pages) / 3)}
    apart: dict[Span, Span | None] = {}
    heads: list[tuple[Line, Span]] = []
    for line in (line for lines in all_lines for line in _edges(lines, sure)):
        page = pages[line[0].page - 1]
        height = (line[0].baseline - page.bottom) / (page.top - page.bottom)
        is_in_margin = not _MARGIN < height < 1 - _MARGIN
        for span in line if is_in_margin or len(line) == 1 else ():
            if (step := _step(span)) in (0, *counting):
                is_sure = _NAMED_PAGE.search(span.text) or (is_in_margin and step in counting)
                is_its_place = re.findall(r"\d+", span.text)[:1] == [str(span.page)]
                plain = span._replace(size=size, is_bold=False)  # and so no heading
                apart[span] = None if is_sure and is_its_place else plain
        rest = [span for span in line if span not in apart]
        if rest and is_in_margin and (head := joined(rest)).size < 1.15 * size:
            heads.append((rest, head))
    counts, seen = Counter(_pattern(head) for _, head in heads), set()
    for line, head in heads:
        if counts[_pattern(head)] >= min(3, max(2, len(pages))):
            apart |= dict.fromkeys(line) | {line[0]: None if head.text in seen else head}
            seen.add(head.text)
    return apart


def _edges(lines: list[Line], steps: set[int | None]) -> list[Line]:
    """The few lines at the top and at the bottom that a gap sets apart from the rest."""
    edges = lines[:] if len(lines) == 1 else []
    for inwards in (lines[:4], lines[:-5:-1]):
        for count, (line, inner) in enumerate(itertools.pairwise(inwards), start=1):
            gap = abs(line[0].baseline - inner[0].baseline) / line[0].size
            is_row = len(line) > 1 and len(inner) > 1 and not steps & {*map(_step, line)}
            if gap > (3 if is_row else 1.7):  # a table's rows are further apart
                edges += [outer for outer in inwards[:count] if outer not in edges]
                break
    return edges


def _step(span: Span) -> int | None:
    """How far what may be a page's number is from its place in the file."""
    if not (number := PAGE_NUMBER.fullmatch(span.text)):
        return None
    is_sure = _NAMED_PAGE.search(span.text) or not number[1].isdigit()
    return 0 if is_sure else int(number[1]) - span.page


def _pattern(head: Span) -> tuple[str, int]:
    return re.sub(r"\d+", "#", head.text), round(head.baseline / 4)
