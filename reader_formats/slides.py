"""A deck's visible slides as HTML, each with its speaker's notes."""

import functools
import math
from html import escape
from typing import NamedTuple
from xml.etree.ElementTree import Element

from reader_formats import office
from reader_formats.archive import Archive, Link, parts_of, value
from reader_formats.markup import write_html
from reader_formats.notation import numeral
from reader_formats.paragraphs import Writer
from reader_formats.symbols import PRIVATE, in_font

_TITLES = "title", "ctrTitle"
_FURNITURE = "sldNum", "sldImg"
_NUMBERS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_ACROSS, _DOWN = 0, 1


class _Placed(NamedTuple):
    shape: Element
    start: tuple[float, float]  # across and down
    size: tuple[float, float]


def write_slides(writer: Writer, content: bytes) -> None:
    @functools.cache
    def models_of(layout: str) -> list[Element]:
        return [*map(archive.xml, [layout, *parts_of(archive.links(layout), "slideMaster")])]

    archive, pictures = Archive(content), []
    listed = archive.links(main := archive.main_part())
    for number, entry in enumerate(archive.xml(main).findall("sldIdLst/sldId"), start=1):
        if not (link := listed.get(entry.get("id", ""))):
            writer.warnings.append(f"slide {number} is missing")
        elif (slide := archive.xml(link.part)).get("show") not in office.NO:
            links, start = archive.links(link.part), len(writer.paragraphs)
            models = [page for part in parts_of(links, "slideLayout") for page in models_of(part)]
            for group in [*slide.iter("spTree"), *slide.iter("grpSp")]:
                group[:] = _in_reading_order(group, models)
            for page in (slide, *map(archive.xml, parts_of(links, "notesSlide"))):
                write_html(writer, shapes_html(page, archive, links), place=number)
            if len(writer.paragraphs) == start and slide.find(".//pic") is not None:
                pictures.append(number)
    writer.warn_of_pictures("slide", pictures)


def shapes_html(element: Element, archive: Archive, links: dict[str, Link]) -> str:
    """The text of DrawingML's shapes, on a slide or a sheet. `links` are those of their part."""

    def inner(children: Element) -> str:
        return "".join([shapes_html(child, archive, links) for child in children])

    match element.tag:
        case "Fallback":  # a second copy
            return ""
        case "grpSp" | "sp" | "graphicFrame" if _is_unseen(element):
            return ""
        case "sp" if _role(element) in _TITLES:
            return office.block("h1", " ".join(map(inner, element.iter("p"))))
        case "txBody":
            return _paragraphs(element, list(map(inner, element.findall("p"))))
        case "r" | "fld":
            return _run(element)
        case "br":
            return "<br>"
        case "oMath":
            return office.equation(element)
        case "relIds":
            return office.diagram(element, archive, links)
        case "tbl":
            has_header = value(element, "tblPr", "firstRow") in office.YES
            first, *rest = [f"<tr>{inner(row)}" for row in element.findall("tr")] or [""]
            return f"<table>{'<thead>' * has_header}{first}<tbody>{''.join(rest)}</table>"
        case "tc":
            if element.get("hMerge") in office.YES or element.get("vMerge") in office.YES:
                return ""
            width, height = (int(element.get(name, 1)) for name in ("gridSpan", "rowSpan"))
            return f"<td colspan={width} rowspan={height}>{inner(element)}"
    return inner(element)


def _role(shape: Element) -> str:
    return value(shape, "*/nvPr/ph", "type")


def _is_unseen(shape: Element) -> bool:
    return _role(shape) in _FURNITURE or value(shape, "*/cNvPr", "hidden") in office.YES


def _in_reading_order(group: Element, models: list[Element]) -> list[Element]:
    """The title, and then from the top. Shapes that stand in columns go a column at a time."""
    titles = [shape for shape in group if _role(shape) in _TITLES]
    others = [shape for shape in group if shape not in titles]
    texts = [shape for shape in others if shape.tag == "graphicFrame" or shape.findall(".//t")]
    sections: list[list[_Placed]] = []
    for row in _parted([_placed(shape, models) for shape in texts], _DOWN):
        if sections and len(_parted(sections[-1] + row, _ACROSS)) > 1:
            sections[-1] += row
        else:
            sections.append(row)
    for section in sections:
        first, *rest = columns = _parted(section, _ACROSS)
        # Narrow shapes, each beside a wide one, are its labels.
        widths = [max(placed.size[_ACROSS] for placed in column) for column in columns]
        are_labels = rest and len(first) == len(rest[0]) and widths[0] < 0.6 * widths[1]
        axis = _ACROSS if are_labels else _DOWN
        for line in _parted(section, _DOWN) if are_labels else columns:
            line.sort(key=lambda placed: placed.start[axis])
            titles += [placed.shape for placed in line]
    return titles + [shape for shape in others if shape not in texts]


def _placed(shape: Element, models: list[Element]) -> _Placed:
    """A placeholder that was never moved stands where its layout, or their master, has it."""
    frames = [shape.find(".//xfrm")]
    for model, key in zip(models, ("idx", "type"), strict=False):
        if shape.find("*/nvPr/ph") is not None:
            wanted = value(shape, "*/nvPr/ph", key) or "body"
            twins = (twin for twin in model.iter("sp") if value(twin, "*/nvPr/ph", key) == wanted)
            frames += (twin.find("spPr/xfrm") for twin in twins)
    frame = next((frame for frame in frames if frame is not None), None)
    x, y = (float(value(frame, "off", name) or 0) for name in ("x", "y"))
    width, height = (float(value(frame, "ext", name) or 0) for name in ("cx", "cy"))
    return _Placed(shape, (x, y), (width, height))


def _parted(shapes: list[_Placed], axis: int) -> list[list[_Placed]]:
    """As rows or columns. Boxes are larger than their text, so their edges may overlap."""
    parts, end = list[list[_Placed]](), -math.inf
    for placed in sorted(shapes, key=lambda placed: placed.start[axis]):
        start, size = placed.start[axis], placed.size[axis]
        if start + 0.1 * size > end:
            parts.append([])
        parts[-1].append(placed)
        end = max(end, start + 0.9 * size)
    return parts


def _run(element: Element) -> str:
    text = element.findtext("t", "")
    text = PRIVATE.sub(lambda sign: in_font(sign[0], value(element, "rPr/sym", "typeface")), text)
    lift = float(value(element, "rPr", "baseline").rstrip("%") or 0)
    html = escape(in_font(text, value(element, "rPr/latin", "typeface")))
    if value(element, "rPr", "strike") not in ("", "noStrike"):
        return f"<del>{html}</del>"
    return office.run(html, "sup" if lift > 0 else "sub" if lift < 0 else "")


def _paragraphs(body: Element, texts: list[str]) -> str:
    html, counts = [], dict[int, int]()
    for paragraph, text in zip(body.findall("p"), texts, strict=True):
        depth = int(value(paragraph, "pPr", "lvl") or 0)
        if text.strip():
            kind = value(paragraph, "pPr/buAutoNum", "type")
            counts = {at: count for at, count in counts.items() if at < depth + bool(kind)}
            if kind:
                first = int(value(paragraph, "pPr/buAutoNum", "startAt") or 1)
                counts[depth] = counts.get(depth, first - 1) + 1
                text = f"{numeral(counts[depth], _NUMBERS.get(kind[:7], '1'))}. {text}"
            html.append(office.block("p", text))
    return "".join(html)
