"""The words that PDFium finds on each page, and where they stand."""

import ctypes
import itertools
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from reader_core.errors import InputError
from reader_formats.paragraphs import require_length
from reader_formats.pdf.drawing import WIDEST_SPACE, Box, Drawing, Word, turned
from reader_formats.symbols import PRIVATE, in_font

_PDFIUM = threading.Lock()  # it is not thread-safe
_HYPHENS = "\ufffe\x02"  # its marks for a hyphen at a line's end, in place of the line break
_LETTERS = rf"[^\s{_HYPHENS}]+"
_WORD = re.compile(rf"{_LETTERS}[{_HYPHENS}]?|[{_HYPHENS}]")
_LINE = re.compile(rf"{_LETTERS}(?: {_LETTERS})*[{_HYPHENS}]?|[{_HYPHENS}]")
_LAST_DIGIT = re.compile(r"[0-9](?![0-9])")
_LEADER = re.compile(r"(?:[.·] ?){5,}")
_UNMAPPED = re.compile("[\0\x01\x03-\x08\x0e-\x1f\ufffd\ue000-\uefff]")
_BOLD = re.compile(r"bold|black|demi|medi\b|bx\d|\.b\b", re.IGNORECASE)
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", _COMBINING, strict=True))
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_SPELLED = {ord(ligature): unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}
_SPELLED |= dict.fromkeys(map(ord, _HYPHENS), "-")


class Page(NamedTuple):
    words: list[Word]
    bottom: float
    top: float
    is_picture: bool  # it shows something, and has next to no text that can be read


class _Style(NamedTuple):
    size: float
    angle: int
    font: str
    is_bold: bool
    is_white: bool
    is_invisible: bool


def pages_of(content: bytes) -> list[Page]:
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(content)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("it has a password") from error
            raise
        with document:
            document.init_forms()
            pages, characters = [], 0
            for number in range(len(document)):
                try:
                    page = document[number]
                except pdfium.PdfiumError:
                    pages.append(Page([], 0, 0, is_picture=True))
                    continue
                text = _Text(page)
                require_length(characters := characters + len(text.text))
                pages.append(text.read())
                page.close()
            return pages


class _Text:
    def __init__(self, page: Any) -> None:
        self.page = page
        self._load(0)
        sample = itertools.islice(re.finditer(r"\w+", self.text), 0, None, 20)
        angles = [self._style(word.start()).angle for word in sample]
        self.angle = max(set(angles), key=angles.count, default=0)
        if self.angle in (90, 180, 270):  # PDFium's order is right only where the text is upright
            self._load(self.angle)

    def _load(self, rotation: int) -> None:
        self.page.set_rotation(rotation)
        self.owner = self.page.get_textpage()
        self.handle, count = self.owner.raw, self.owner.count_chars()
        require_length(count)
        self.text = self.owner.get_text_range(errors="replace")
        if len(self.text) != count:  # its offsets are not those of the characters
            codes = (raw.FPDFText_GetUnicode(self.handle, at) for at in range(count))
            self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self.styles: dict[bytes, _Style] = {}

    def read(self) -> Page:
        drawing = Drawing(self.page)
        is_garbled = len(_UNMAPPED.findall(self.text)) > 0.3 * len(self.text)
        words = [] if is_garbled else drawing.finished(list(self._words(drawing)), self.angle)
        is_picture = is_garbled or drawing.is_picture(sum(x.text.count(" ") + 1 for x in words))
        _, bottom, _, top = turned(drawing.box, self.angle)
        return Page(words, bottom, top, is_picture)

    def _words(self, drawing: Drawing) -> Iterator[Word]:
        text = _LEADER.sub(lambda dots: " " * len(dots[0]), self.text)
        letters = self._with_accents(text)
        for start, stop, style, lift in self._runs(text, drawing):
            spelled, (x, y) = "".join(letters[start:stop]), self._origin(start)
            if not (spelled.isascii() and spelled.isprintable()):
                spelled = _spelled(spelled, style.font)
            if not spelled or drawing.hides(x, y, style.is_white, style.is_invisible):
                continue
            left, baseline, _, _ = turned((x, y, x, y), style.angle)
            last, _, right, _ = turned(self._box(stop - 1), style.angle)
            if last < left - 1:  # it is written from right to left
                left, right = last, turned(self._box(start), style.angle)[2]
            baseline, size = baseline + lift * style.size, style.size * (0.7 if lift else 1)
            angle, follows_space = (style.angle - self.angle) % 360, text[start - 1] == " "
            yield Word(spelled, left, right, baseline, size, angle, follows_space, style.is_bold)

    def _runs(self, text: str, drawing: Drawing) -> Iterator[tuple[int, int, _Style, float]]:
        """The words, cut where a raised or lowered part of one may begin. For speed, a line in
        which nothing happens is one word."""
        for line in _LINE.finditer(text):
            is_plain = self._is_even(*line.span()) and self._is_unbroken(*line.span(), drawing)
            for word in [line] if is_plain else _WORD.finditer(text, *line.span()):
                start, stop = word.span()
                if is_plain or self._is_even(start, stop):
                    yield start, stop, self._style(start), 0
                    continue
                looks = ((self._drawer(at), self._lift(at)) for at in range(start, stop))
                for (_, lift), run in itertools.groupby(looks):
                    style = self._style(start)
                    yield start, (start := start + len(list(run))), style, lift

    def _is_even(self, start: int, stop: int) -> bool:
        digits = _LAST_DIGIT.finditer(self.text, start, stop)
        is_one = self._drawer(start) == self._drawer(stop - 1)
        return is_one and not any(self._lift(digit.start()) for digit in digits)

    def _is_unbroken(self, start: int, stop: int, drawing: Drawing) -> bool:
        style = self._style(start)
        if style.angle or round(self._origin(start)[1]) in drawing.marked_heights:
            return False
        before, after, widest = raw.FS_RECTF(), raw.FS_RECTF(), WIDEST_SPACE * style.size
        while (start := self.text.find(" ", start + 1, stop)) > 0:
            raw.FPDFText_GetLooseCharBox(self.handle, start - 1, before)
            raw.FPDFText_GetLooseCharBox(self.handle, start + 1, after)
            if not 0 < after.left - before.right < widest:
                return False
        return True

    def _lift(self, at: int) -> float:
        """A font's own raised and lowered digits stand on the baseline: only their ink tells."""
        if self.text[at] not in "0123456789" or (style := self._style(at)).angle:
            return 0
        _, y = self._origin(at)
        bottom, top = ((edge - y) / style.size for edge in self.owner.get_charbox(at)[1::2])
        return 0.35 if 0.2 < bottom < top else -0.15 if bottom < -0.05 and 0 < top < 0.36 else 0

    def _with_accents(self, text: str) -> list[str]:
        """TeX draws an accent as a character of its own, over its letter."""
        letters = list(text)
        for at in (accent.start() for accent in _ACCENT.finditer(text)):
            left, bottom, right, top = self.owner.get_charbox(at)
            x, y = (left + right) / 2, (bottom + top) / 2
            around = range(max(at - 20, 0), min(at + 3, len(text)))
            for near in sorted(around, key=lambda near: abs(near - at)):
                left, bottom, right, top = self._box(near)
                is_letter = text[near].isalpha() and text[near] not in _ACCENTS
                if is_letter and left < x < right and bottom - 2 < y < top + 0.4 * (top - bottom):
                    accented = letters[near].replace("ı", "i") + _ACCENTS[text[at]]
                    letters[near], letters[at] = unicodedata.normalize("NFC", accented), ""
                    break
        return letters

    def _origin(self, at: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self.handle, at, x := ctypes.c_double(), y := ctypes.c_double())
        return x.value, y.value

    def _box(self, at: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self.handle, at, box := raw.FS_RECTF())
        return box.left, box.bottom, box.right, box.top

    def _drawer(self, at: int) -> bytes:
        """The address of the object that draws a character. All of its characters look alike."""
        return bytes(raw.FPDFText_GetTextObject(self.handle, at))

    def _style(self, at: int) -> _Style:
        if (key := self._drawer(at)) not in self.styles:
            handle, name = self.handle, ctypes.create_string_buffer(128)
            colour = [ctypes.c_uint() for _ in "rgba"]
            raw.FPDFText_GetMatrix(handle, at, matrix := raw.FS_MATRIX())
            raw.FPDFText_GetFontInfo(handle, at, name, len(name), None)
            has_colour = raw.FPDFText_GetFillColor(handle, at, *colour)
            mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, at))
            size = abs(raw.FPDFText_GetFontSize(handle, at)) * math.hypot(matrix.c, matrix.d)
            is_filled = has_colour and mode == raw.FPDF_TEXTRENDERMODE_FILL
            self.styles[key] = _Style(
                size=size if size > 1.5 else 10,  # a bitmap font gives none
                angle=round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360,
                font=(font := name.value.decode(errors="replace")),
                is_bold=bool(_BOLD.search(font)),
                is_white=is_filled and min(part.value for part in colour[:3]) > 250,
                is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
                or (is_filled and not colour[3].value),
            )
        return self.styles[key]


def _spelled(word: str, font: str) -> str:
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    word = in_font(word, font) if PRIVATE.search(word) else word
    return _UNMAPPED.sub("", word.translate(_SPELLED))
