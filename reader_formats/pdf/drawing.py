"""What else a page draws that bears on its words: pictures, strokes, and a form's values."""

import ctypes
import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import raw

Box = tuple[float, ...]  # left, bottom, right and top, in points

WIDEST_SPACE = 0.9  # of the font's size; a wider gap may part columns

_FEW_WORDS = 12  # such as a scanner stamps on a page
_CHECKED = raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TYPED = raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX


class Word(NamedTuple):
    """In points, rightwards and upwards as it is read."""

    text: str
    left: float
    right: float
    baseline: float
    size: float  # of its font
    angle: int = 0  # to most of the page's text
    follows_space: bool = True
    is_bold: bool = False


class Drawing:
    def __init__(self, page: Any) -> None:
        self.page, self.box = page, page.get_bbox()
        self.pictures: list[Box] = []
        self.shapes: list[Box] = []
        edges = [ctypes.c_float() for _ in range(4)]
        for number in range(raw.FPDFPage_CountObjects(page.raw)):
            kind = raw.FPDFPageObj_GetType(drawn := raw.FPDFPage_GetObject(page.raw, number))
            if kind != raw.FPDF_PAGEOBJ_TEXT and raw.FPDFPageObj_GetBounds(drawn, *edges):
                boxes = self.shapes if kind == raw.FPDF_PAGEOBJ_PATH else self.pictures
                boxes.append(tuple(edge.value for edge in edges))
        self.backdrops = sorted(self.pictures + self.shapes, key=_area, reverse=True)[:500]
        self.marks: list[tuple[Box, str | None]] = [
            *((box, None) for box in self.shapes if box[3] - box[1] < 3 < box[2] - box[0]),
            *self._annotations(),
        ]
        self.marked_heights = {
            round(box[3]) - below
            for box, _ in self.marks
            for below in range(min(round(box[3] - box[1]), 100) + 12)
        }

    def hides(self, x: float, y: float, is_white: bool, is_invisible: bool) -> bool:
        """Off the page, or white on white. Invisible text on a picture is what OCR read in it."""
        if is_invisible:
            return not self.pictures
        is_lost = is_white and not any(_holds(box, x, y) for box in self.backdrops)
        return is_lost or not _holds(self.box, x, y)

    def is_picture(self, words: int) -> bool:
        if words > _FEW_WORDS:
            return False
        if not words:
            return bool(self.pictures) or len(self.shapes) > 50  # letters drawn as outlines
        has_image = any(True for _ in self.page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        return has_image and sum(map(_area, self.pictures)) > 0.5 * _area(self.box)

    def finished(self, words: list[Word], angle: int) -> list[Word]:
        """Without the words that are struck, and with those that were typed in."""
        if not angle:
            words = _not_struck(words, [box for box, text in self.marks if text is None])
        for box, text in self.marks:
            if text and text.strip():
                _insert(words, turned(box, angle), " ".join(text.split()))
        return words

    def _annotations(self) -> Iterator[tuple[Box, str | None]]:
        """Each with its text, or None if it strikes what is under it."""
        form = self.page.formenv
        for number in range(raw.FPDFPage_GetAnnotCount(self.page.raw)):
            note = raw.FPDFPage_GetAnnot(self.page.raw, number)
            kind = raw.FPDFAnnot_GetSubtype(note)
            raw.FPDFAnnot_GetRect(note, rect := raw.FS_RECTF())
            box = rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top)
            field = raw.FPDFAnnot_GetFormFieldType(form, note) if form else None
            if raw.FPDFAnnot_GetFlags(note) & _UNSEEN:
                pass
            elif kind == raw.FPDF_ANNOT_STRIKEOUT:
                for at in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                    raw.FPDFAnnot_GetAttachmentPoints(note, at, quad := raw.FS_QUADPOINTSF())
                    yield (quad.x1, quad.y3, quad.x2, quad.y1), None
            elif kind == raw.FPDF_ANNOT_FREETEXT:
                yield box, _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
            elif field in _CHECKED:
                yield box, "☒" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
            elif field in _TYPED:
                flags = raw.FPDFAnnot_GetFormFieldFlags(form, note)
                if not flags & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
                    yield box, _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
            elif kind == raw.FPDF_ANNOT_WIDGET and not form:
                yield box, _string(raw.FPDFAnnot_GetStringValue, note, b"V")
            raw.FPDFPage_CloseAnnot(note)


def turned(box: Box, angle: int) -> Box:
    """A box as it stands to a reader of text that is written at this angle."""
    if not angle:
        return box
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x * cos + y * sin, y * cos - x * sin) for x in box[::2] for y in box[1::2]]
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _string(getter: Any, *arguments: Any) -> str:
    buffer = (ctypes.c_ushort * (getter(*arguments, None, 0) // 2))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _holds(box: Box, x: float, y: float) -> bool:
    return box[0] - 3 <= x <= box[2] + 3 and box[1] - 3 <= y <= box[3] + 3


def _not_struck(words: list[Word], strokes: list[Box]) -> list[Word]:
    """A stroke strikes the words that it runs through, if it begins and ends with them."""
    order, struck = sorted(words, key=lambda word: word.baseline) if strokes else [], set[Word]()
    for left, bottom, right, top in strokes:
        y = (bottom + top) / 2
        near = slice(*(bisect_left(order, y - drop, key=lambda x: x.baseline) for drop in (12, 0)))
        crossed = [
            word
            for word in order[near]
            if 0.15 < (y - word.baseline) / word.size < 0.5
            and left < (word.left + word.right) / 2 < right
        ]
        if crossed and sum(x.right - x.left + 0.6 * x.size for x in crossed) > 0.9 * (right - left):
            struck.update(crossed)
    kept: list[Word] = []
    for word in words:
        if word not in struck:
            kept.append(word)
        elif kept and abs(kept[-1].baseline - word.baseline) < 1:  # the gap is no column's
            text = kept[-1].text + " " * kept[-1].text[-1].isdigit()
            kept[-1] = kept[-1]._replace(text=text, right=max(kept[-1].right, word.right))
    return kept


def _insert(words: list[Word], box: Box, text: str) -> None:
    """A value goes beside the word that it follows or, if it is a tick, the nearest one."""
    left, bottom, right, top = box

    def distance(at: int) -> tuple[bool, float]:
        word = words[at]
        beside = max(left - word.right, word.left - right, 0)
        if not bottom - 2 < word.baseline < top:
            return True, math.hypot(beside, word.baseline - top)
        return False, beside + (0 if word.left < left or text in "☐☒" else 1000)

    if not words:
        words.append(Word(text, left, right, bottom, 10))
        return
    nearest = words[at := min(range(len(words)), key=distance)]
    is_apart = distance(at)[0]
    baseline = top - nearest.size if is_apart else nearest.baseline
    right = min(right, left + 0.5 * nearest.size * len(text))
    is_after = is_apart or nearest.left < left
    words.insert(at + is_after, Word(text, left, right, baseline, nearest.size))
