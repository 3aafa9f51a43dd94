"""The paragraphs of a PDF, which holds only lines and where they are on a page."""

import ctypes
import itertools
import math
import re
import statistics
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from carc_reader.documents.formats.paragraphs import Writer
from carc_reader.documents.formats.plain import BULLET
from reader_core.errors import InputError
from reader_core.text.opening import LONGEST_TEXT

_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at a line's end, in place of the line break
_LINE = re.compile(rf"[^\s{_HYPHEN}](?:[^\r\n{_HYPHEN}]*\S)?")
_WORD = re.compile(r"\w+")
_LAST_WORD = re.compile(rf"(\w{{0,50}}){_HYPHEN}$")
_SENTENCE_ENDS = (*".!?:", '."', ".”", ".)", ".]", "。")
_PDFIUM = threading.Lock()  # it is not thread-safe


class _Line(NamedTuple):
    """In points, up from the page's lower left corner."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float  # of its font


def write_pdf(writer: Writer, content: bytes) -> None:
    with _PDFIUM:
        lines = _without_running_heads(_pages(content))
    if not lines:
        raise InputError("it has no text; a scan needs OCR first")
    size = statistics.median(line.size for line in lines)
    drops = [
        a.baseline - b.baseline for a, b in itertools.pairwise(lines) if a.baseline > b.baseline
    ]
    pitch = sorted(drops)[len(drops) // 4] if drops else size
    spellings = _Spellings(lines)
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else None
        writer.add(spellings.joining(line.text, following.text if following else ""), line.page)
        neighbours = lines[max(at - 3, 0) : at + 4]
        if not following or _ends_paragraph(line, following, neighbours, pitch):
            writer.end(is_heading=line.size > 1.15 * size)


def _pages(content: bytes) -> list[list[_Line]]:
    import pypdfium2 as pdfium

    pages, characters = [], 0
    try:
        with pdfium.PdfDocument(content) as document:
            for number, page in enumerate(document, start=1):
                text = page.get_textpage()
                if (characters := characters + text.count_chars()) > LONGEST_TEXT:
                    raise InputError(f"over the limit of {LONGEST_TEXT:,} characters")
                pages.append(list(_lines(text, number)))
                page.close()
    except pdfium.PdfiumError as error:
        locked = error.err_code == pdfium.raw.FPDF_ERR_PASSWORD
        raise InputError("it has a password" if locked else "it is damaged, or no PDF") from error
    return pages


def _lines(page: Any, number: int) -> Iterator[_Line]:
    from pypdfium2 import raw

    def size(index: int) -> float:
        raw.FPDFText_GetMatrix(page, index, matrix := raw.FS_MATRIX())
        return raw.FPDFText_GetFontSize(page, index) * math.hypot(matrix.c, matrix.d)

    text, read, units = page.get_text_range(errors="replace"), 0, 0
    for found in _LINE.finditer(text):
        units, read = units + _utf16_length(text[read : found.end()]), found.end()
        edges = units - _utf16_length(found[0]), units - 1
        first, last = (max(raw.FPDFText_GetCharIndexFromTextIndex(page, at), 0) for at in edges)
        left, baseline = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(page, first, left, baseline)
        right, larger = page.get_charbox(last)[2], max(size(first), size(last))
        yield _Line(found[0], number, left.value, right, baseline.value, larger)


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _without_running_heads(pages: list[list[_Line]]) -> list[_Line]:
    """Page numbers, and top or bottom lines that recur, would cut a sentence at each page's end."""

    def margins(page: list[_Line]) -> set[_Line]:
        edges = [edge(line.baseline for line in page) for edge in (min, max) if page]
        return {line for line in page if any(abs(line.baseline - edge) < 2 for edge in edges)}

    def pattern(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text), round(line.baseline)

    counts = Counter(pattern(line) for page in pages for line in margins(page))
    fewest = max(2, len(pages) / 3)
    running = {line for page in pages for line in margins(page) if counts[pattern(line)] >= fewest}
    lines = [line for page in pages for line in page]
    return [line for line in lines if line not in running] or lines


def _ends_paragraph(line: _Line, following: _Line, neighbours: list[_Line], pitch: float) -> bool:
    ends_sentence = line.text.endswith(_SENTENCE_ENDS)
    if line.text.endswith(_HYPHEN) or (following.text[0].islower() and not ends_sentence):
        return False
    column = [each for each in neighbours if each.left < line.right and line.left < each.right]
    room = max((each.right for each in column), default=line.right) - line.right
    # Had the next word fitted, it would stand here.
    share = (len(following.text.split()[0]) + 3) / len(following.text)
    is_short = room > 1.3 * share * (following.right - following.left)
    is_below = following.page == line.page and following.baseline < line.baseline
    return (
        is_short
        or bool(BULLET.match(following.text))
        or abs(following.size - line.size) > 0.15 * line.size
        or (is_below and line.baseline - following.baseline > 1.25 * max(pitch, line.size))
        or (is_below and ends_sentence and following.left - line.left > 0.7 * line.size)
    )


class _Spellings:
    """Whether a hyphen at a line's end belongs to its word, by how the document spells it."""

    def __init__(self, lines: list[_Line]) -> None:
        text = " ".join(line.text for line in lines).lower()
        whole = re.sub(rf"\b\w*{_HYPHEN} \w*", " ", text)
        self.words = set(_WORD.findall(whole))
        self.pairs = set(re.findall(r"\b(?=(\w+)-(\w+))", whole))

    def joining(self, text: str, following: str) -> str:
        """The line, ending in whatever joins it to the next."""
        if not (last := _LAST_WORD.search(text[-51:])):
            return (
                text
                if text.endswith(("-", "–", "—", "\xad")) and text[-2:-1].strip()
                else text + " "
            )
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
        return text[:-1] + "-" * is_own
