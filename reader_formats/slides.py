"""A deck's visible slides as HTML, each with its speaker's notes."""

from html import escape
from xml.etree.ElementTree import Element

from reader_formats import office
from reader_formats.archive import Archive, Link, parts_of, value
from reader_formats.markup import write_html
from reader_formats.notation import numeral
from reader_formats.paragraphs import Writer
from reader_formats.symbols import PRIVATE, in_font

_TITLES = "title", "ctrTitle"
_FURNITURE = "sldNum", "dt", "hdr", "sldImg"
_NUMBERS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def write_slides(writer: Writer, content: bytes) -> None:
    archive, pictures = Archive(content), []
    listed = archive.links(main := archive.main_part())
    for number, entry in enumerate(archive.xml(main).findall("sldIdLst/sldId"), start=1):
        if not (link := listed.get(entry.get("id", ""))):
            writer.warnings.append(f"slide {number} is missing")
        elif (slide := archive.xml(link.part)).get("show") not in office.NO:
            links, start = archive.links(link.part), len(writer.paragraphs)
            for page in (slide, *map(archive.xml, parts_of(links, "notesSlide"))):
                write_html(writer, _html(page, archive, links), lambda _, n=number: n)  # type: ignore[misc]
            if len(writer.paragraphs) == start and slide.find(".//pic") is not None:
                pictures.append(number)
    writer.warn_of_pictures("slide", pictures)


def _html(element: Element, archive: Archive, links: dict[str, Link]) -> str:
    def inner(children: Element | list[Element]) -> str:
        return "".join([_html(child, archive, links) for child in children])

    match element.tag:
        case "spTree" | "grpSp" if not _is_unseen(element):
            return inner(_in_reading_order(element))
        case "sp" | "graphicFrame" if not _is_unseen(element):
            if _role(element) in _TITLES:
                return office.block("h1", " ".join(map(inner, element.iter("p"))))
            return inner(element)
        case "grpSp" | "sp" | "graphicFrame" | "Fallback":
            return ""
        case "txBody":
            return _paragraphs(element, [inner(each) for each in element.findall("p")])
        case "r" | "fld":
            return _run(element)
        case "br":
            return "<br>"
        case "oMath":
            return office.equation(element)
        case "relIds":
            return office.diagram(element, archive, links)
        case "tbl":
            head = (
                "thead" if value(element, "tblPr", "firstRow") not in ("", *office.NO) else "tbody"
            )
            first, *rest = [f"<tr>{inner(row)}" for row in element.findall("tr")] or [""]
            return f"<table><{head}>{first}<tbody>{''.join(rest)}</table>"
        case "tc":
            if any(element.get(name, "0") not in office.NO for name in ("hMerge", "vMerge")):
                return ""
            width, height = (int(element.get(name, 1)) for name in ("gridSpan", "rowSpan"))
            return f"<td colspan={width} rowspan={height}>{inner(element)}"
    return inner(element)


def _role(shape: Element) -> str:
    return value(shape, "*/nvPr/ph", "type")


def _is_unseen(shape: Element) -> bool:
    return _role(shape) in _FURNITURE or value(shape, "*/cNvPr", "hidden") not in ("", *office.NO)


def _in_reading_order(group: Element) -> list[Element]:
    """The title, and then the shapes as they are stacked, which is how screen readers go too."""
    return sorted(group, key=lambda shape: _role(shape) not in _TITLES)


def _run(element: Element) -> str:
    if value(element, "rPr", "strike") not in ("", "noStrike") or element.get("type") == "slidenum":
        return ""
    text = element.findtext("t", "")
    text = PRIVATE.sub(lambda found: in_font(found[0], value(element, "rPr/sym", "typeface")), text)
    lift = float(value(element, "rPr", "baseline").rstrip("%") or 0)
    html = escape(in_font(text, value(element, "rPr/latin", "typeface")))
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
