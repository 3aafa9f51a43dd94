"""A PDF's lines joined into paragraphs, and its tables, over the ends of pages."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from reader_formats.paragraphs import BETWEEN_CELLS, Writer
from reader_formats.pdf.columns import Table, blocks_of
from reader_formats.pdf.line_pieces import Span, spans_of
from reader_formats.pdf.margins import furniture
from reader_formats.pdf.words import Page, pages_of
from reader_formats.plain import BULLET
from reader_formats.tables import Cell, LooseRow, write_stacked

_WORD = re.compile(r"\w+")
_BROKEN_WORD = re.compile(r"(\w{1,50})-$")
_SENTENCE_ENDS = (*".!?:", '."', ".”", ".)", ".]", "。")
_NOTE_MARKS = (*"⁰¹²³⁴⁵⁶⁷⁸⁹∗†‡",)
_NOTE_OR_CAPTION = re.compile(rf"[*{''.join(_NOTE_MARKS)}]|(?:Fig\.|Figure|Table) \d+\b")
_LINE_NUMBERS = re.compile(r"\d+(?: \| \d+){4,}")

Block = Span | Table


def write_pdf(writer: Writer, content: bytes) -> None:
    pages = pages_of(content)
    writer.warn_of_pictures("page", [n for n, page in enumerate(pages, start=1) if page.is_picture])
    upright = [_spans(page, number, 0) for number, page in enumerate(pages, start=1)]
    spans = [span for page in upright for span in page]
    size = statistics.median([span.size for span in spans for _ in span.text[::5]] or [0])
    drops = [a.baseline - b.baseline for a, b in itertools.pairwise(spans)]
    drops = sorted(drop for drop in drops if drop > 0.8 * size)
    pitch = drops[len(drops) // 4] if drops else size
    flows = defaultdict[object, list[tuple[int, Block]]](list)
    for at, (block, flow) in enumerate(_blocks(pages, upright, size)):
        flows[flow].append((at, block))
    spellings = _Spellings(spans)
    groups = [group for flow in flows.values() for group in _grouped(flow, pitch)]
    for _, group in sorted(groups, key=itemgetter(0)):  # a note follows the paragraph that it cuts
        if isinstance(group[0], Span):
            spellings.write(writer, group, _is_heading(group, size))
        else:
            write_stacked(writer, list(_rows(writer, group, spellings)))


def _is_heading(lines: list[Span], size: float) -> bool:
    last = lines[-1]
    is_bold = len(lines) < 3 and all(line.is_bold for line in lines) and last.size > 0.95 * size
    return last.size > 1.15 * size or (is_bold and last.text[-1].isalnum())


def _spans(page: Page, number: int, angle: int) -> list[Span]:
    return list(spans_of([word for word in page.words if word.angle == angle], number))


def _blocks(
    pages: list[Page], upright: list[list[Span]], size: float
) -> Iterator[tuple[Block, object]]:
    """In reading order, each with its flow: the body, the notes, an angle, or a head by itself."""
    apart = furniture(pages, upright, size)
    for number, (page, spans) in enumerate(zip(pages, upright, strict=True), start=1):
        kept, middle = list(filter(None, map(apart.get, spans))), (page.top + page.bottom) / 2
        yield from ((head, head) for head in kept if head.baseline > middle)
        is_note = False
        for block in blocks_of([span for span in spans if span not in apart]):
            small = block.text if isinstance(block, Span) and block.size < 0.95 * size else ""
            is_note = bool(small and (is_note or _NOTE_OR_CAPTION.match(small)))
            is_count = isinstance(block, Span) and _LINE_NUMBERS.fullmatch(block.text)
            yield block, "notes" if is_note or is_count else "body"
        yield from ((head, head) for head in kept if head.baseline <= middle)
        for angle in sorted({word.angle for word in page.words} - {0}):
            yield from ((block, angle) for block in blocks_of(_spans(page, number, angle)))


def _grouped(numbered: list[tuple[int, Block]], pitch: float) -> Iterator[tuple[int, list]]:
    """The lines of each paragraph or the parts of each table, with the number of the first."""
    blocks, start = [block for _, block in numbered], 0
    for at, (block, following) in enumerate(itertools.pairwise([*blocks, None])):
        if isinstance(block, Span) and isinstance(following, Span):
            near = [other for other in blocks[max(at - 3, 0) : at + 4] if isinstance(other, Span)]
            goes_on = not _ends_paragraph(block, following, near, pitch)
        elif isinstance(block, list) and isinstance(following, list):
            goes_on = _is_one_table(block, following)
        else:
            goes_on = False
        if not goes_on:
            yield numbered[start][0], blocks[start : at + 1]
            start = at + 1


def _is_one_table(table: Table, following: Table) -> bool:
    """Whether the next page goes on in the same columns."""
    edges = {at: cell[0] for row in table for at, cell in enumerate(row) if cell}
    below = ((at, cell[0]) for row in following for at, cell in enumerate(row) if cell)
    pairs = [(edges[at], span) for at, span in below if at in edges]
    in_line = sum(a.page < b.page and a.left < b.right and b.left < a.right for a, b in pairs)
    return len(table[0]) == len(following[0]) and in_line > 0.7 * len(pairs)


def _ends_paragraph(line: Span, following: Span, neighbours: list[Span], pitch: float) -> bool:
    ends_sentence = line.text.endswith(_SENTENCE_ENDS)
    is_resized = abs(following.size - line.size) > 0.15 * line.size
    if BETWEEN_CELLS in line.text + following.text or (is_resized and len(line.text) > 1):
        return True
    if _BROKEN_WORD.search(line.text[-2:]) or (following.text[0].islower() and not ends_sentence):
        return False
    column = [span for span in neighbours if span.left < line.right and line.left < span.right]
    room = max((span.right for span in column), default=line.right) - line.right
    # Had the next word fitted, it would stand here.
    share = (len(following.text.split()[0]) + 3) / len(following.text)
    is_short = room > 1.3 * share * (following.right - following.left)
    is_indented = following.left - line.left > 0.7 * line.size
    is_below = following.page == line.page and following.baseline < line.baseline
    return (
        is_short
        or (line.is_bold != following.is_bold and (line.is_bold or ends_sentence))
        or bool(BULLET.match(following.text))
        or following.text.startswith(_NOTE_MARKS)
        or (ends_sentence and not is_below)
        or (is_below and line.baseline - following.baseline > 1.25 * max(pitch, line.size))
        or (is_below and ends_sentence and is_indented and not following.text[0].islower())
    )


def _rows(writer: Writer, parts: list[Table], spellings: "_Spellings") -> Iterator[LooseRow]:
    def cell_of(lines: list[Span]) -> Cell:
        start = len(writer.paragraphs)
        spellings.write(writer, lines)
        return Cell(writer.take(start))

    header = [span.text for cell in parts[0][0] for span in cell]
    for part in parts:
        spans = [[span for cell in row for span in cell] for row in part]
        heights = [[span.baseline for span in row] for row in spans]
        gaps = [min(above) - max(below) for above, below in itertools.pairwise(heights)]
        usual = statistics.median_low(gaps or [0])
        for row, lines, gap in zip(part, spans, [None, *gaps], strict=True):
            if gap is None and part is not parts[0] and [span.text for span in lines] == header:
                continue
            cells = {at: cell for at, cell in enumerate(map(cell_of, row)) if cell.paragraphs}
            is_bold = all(span.is_bold for span in lines)
            yield LooseRow(cells, is_bold, is_bold if gap is None else gap > 1.5 * usual)


class _Spellings:
    """Whether a hyphen at a line's end belongs to its word, by how the document spells it."""

    def __init__(self, spans: list[Span]) -> None:
        text = "\n".join(span.text for span in spans).lower()
        whole = re.sub(r"\b\w+-\n\w*", " ", text)
        self.words = set(_WORD.findall(whole))
        self.pairs = set(re.findall(r"\b(?=(\w+)-(\w+))", whole))

    def write(self, writer: Writer, lines: list[Span], is_heading: bool = False) -> None:
        for line, following in itertools.zip_longest(lines, lines[1:]):
            text = self._joining(line.text, following.text) if following else line.text
            writer.add(text, line.page)
        writer.end(is_heading)

    def _joining(self, text: str, following: str) -> str:
        """The line, ending in whatever joins it to the next."""
        if not (last := _BROKEN_WORD.search(text[-51:])):
            is_tied = text.endswith(("-", "–", "—", "\xad")) and text[-2:-1].strip()
            return text.removesuffix("\xad") if is_tied else text + " "
        first = _WORD.match(following)
        before, after = last[1], first[0] if first else ""
        parts = before.lower(), after.lower()
        is_own = parts in self.pairs or (
            "".join(parts) not in self.words
            and (
                not (before + after).isalpha()
                or (after[:1].isupper() and not before.isupper())
                or all(len(part) > 2 and part in self.words for part in parts)
            )
        )
        return text if is_own else text[:-1]
