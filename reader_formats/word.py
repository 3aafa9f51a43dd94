"""A Word file as HTML, with its tracked changes accepted."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from xml.etree.ElementTree import Element, fromstring

from reader_formats import office
from reader_formats.archive import Archive, parts_of, plain, value
from reader_formats.markup import write_html
from reader_formats.notation import numeral
from reader_formats.numbering import Numbering
from reader_formats.paragraphs import Writer
from reader_formats.symbols import in_font

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_UNSEEN = {"Fallback", "moveFrom", "del", "pPr", "rPr", "sdtPr"}  # Fallback is a second copy
_SHIFTS = {"superscript": "sup", "subscript": "sub"}

Properties = dict[str, Element]


@dataclass
class _Cell:
    tag: str
    width: int
    html: str = ""
    height: int = 1

    def __str__(self) -> str:
        return f"<{self.tag} colspan={self.width} rowspan={self.height}>{self.html}</{self.tag}>"


def write_word(writer: Writer, content: bytes) -> None:
    archive = Archive(content)
    converter = _Converter(archive, main := archive.main_part(), writer.warnings)
    for part in [main, *parts_of(converter.links, "footnotes", "endnotes")]:
        write_html(writer, converter.story(archive.xml(part)))
    margins = Writer()
    for part in parts_of(converter.links, "header", "footer"):
        write_html(margins, converter.story(archive.xml(part)))
    writer.paragraphs += {paragraph.text: paragraph for paragraph in margins.paragraphs}.values()


class _Converter:
    def __init__(self, archive: Archive, part: str, warnings: list[str]) -> None:
        self.archive, self.links, self.warnings = archive, archive.links(part), warnings
        styles, numbering = (
            next(map(archive.read, parts_of(self.links, kind)), b"<none/>")
            for kind in ("styles", "numbering")
        )
        # Unused styles are most of a short file, so each keeps its namespace until it is needed.
        named = {style.get(f"{style.tag}Id"): style for style in fromstring(styles)}
        self.style_named = functools.cache(lambda name: plain(named.get(name, Element("style"))))
        self.numbering = Numbering(plain(fromstring(numbering)))
        self.inherited = functools.cache(self._inherited)
        self.style = ""  # of the paragraph at hand
        self.boxes: list[str] = []  # which wait for its end
        self.unended = ""  # the text of a paragraph whose end was deleted
        self.is_level = False  # the paragraph's runs are all lifted alike, so none is raised
        self.marks: dict[str, dict[str, int]] = {"footnote": {}, "endnote": {}}  # numbers, by id
        self.note = ""  # the id of the one at hand

    def story(self, element: Element) -> str:
        """A body, a cell or a box, beyond which no paragraph runs on."""
        outer, self.unended = self.unended, ""
        html = self._inner(element) + office.block("p", self.unended)
        self.unended = outer
        return html

    def html(self, element: Element, font: str = "") -> str:
        match element.tag:
            case "t":
                return escape(in_font(element.text or "", font))
            case "sym":
                code = int(element.get("char", "20"), 16)
                return escape(in_font(chr(code), element.get("font", "")))
            case "r":
                return self._run(element)
            case "p":
                return self._paragraph(element)
            case "tbl":
                return self._table(element)
            case "oMath":
                return f"<q>{office.equation(element)}</q>"  # which only keeps numbers apart
            case "footnote" | "endnote":
                self.note = element.get("id", "")
                return self.story(element)
            case "footnoteReference" | "endnoteReference" | "footnoteRef" | "endnoteRef":
                return self._mark(element)
            case "drawing" | "pict" | "object":
                return f"<q>{self._inner(element)}</q>"
            case "checkBox":
                state = _children(element)
                return "☒" if _is_on(state, "checked" if "checked" in state else "default") else "☐"
            case "ddList":
                entries = [entry.get("val", "") for entry in element.findall("listEntry")]
                return escape("".join(entries[int(value(element, "result") or 0) :][:1]))
            case "txbxContent" | "rt":
                self.boxes.append(office.block("div", self.story(element)))
            case "relIds":
                self.boxes.append(office.diagram(element, self.archive, self.links))
            case "altChunk" if not self.warnings:
                self.warnings.append("a file inserted in it is not read; save it again in Word")
            case tag if tag not in _UNSEEN:
                return _CHARACTERS.get(tag) or self._inner(element)
        return ""

    def _inner(self, element: Element, font: str = "") -> str:
        return "".join([self.html(child, font) for child in element])

    def _inherited(self, name: str, kind: str) -> Properties:
        """A style's "pPr" or "rPr", with those of the styles that it is based on."""
        properties: Properties = {}
        for _ in range(20):  # they may go round in a circle
            style = self.style_named(name)
            properties = _children(style.find(kind)) | properties
            name = value(style, "basedOn")
        return properties

    def _properties(self, run: Element) -> Properties:
        direct = run.find("rPr")
        styled = self.inherited(self.style, "rPr") | self.inherited(value(direct, "rStyle"), "rPr")
        return styled | _children(direct)

    def _mark(self, element: Element) -> str:
        """Word counts notes as it shows them: footnotes from 1, and endnotes from i."""
        if element.get("customMarkFollows") in office.YES:
            return ""
        numbers = self.marks[kind := element.tag.partition("Ref")[0]]
        number = numbers.setdefault(element.get("id", self.note), len(numbers) + 1)
        return f"<a role=doc-noteref href>{numeral(number, 'i' if kind == 'endnote' else '1')}</a>"

    def _run(self, element: Element) -> str:
        properties = self._properties(element)
        if _is_on(properties, "vanish"):
            return ""
        if _is_on(properties, "strike") or _is_on(properties, "dstrike"):
            return "<s></s>"
        html = self._inner(element, value(properties.get("rFonts"), ".", "ascii"))
        shift = _SHIFTS.get(value(properties.get("vertAlign"), "."), "")
        if not html or html.startswith("<a role"):
            return html
        if not (shift or self.is_level) and (lift := value(properties.get("position"), ".")):
            lift = f"{int(lift) / 2}pt" if lift.lstrip("-").isdigit() else escape(lift)
            return f'<span style="vertical-align: {lift}">{html}</span>'
        return office.run(html, shift)

    def _paragraph(self, element: Element) -> str:
        outer = self.style, self.boxes, self.is_level
        self.style, self.boxes = value(element, "pPr/pStyle"), []
        lifts = [value(run, "rPr/position") for run in element.iter("r")]
        self.is_level = any(lifts) and len(set(lifts)) == 1
        styled, direct = self.inherited(self.style, "pPr"), _children(element.find("pPr"))
        name = value(self.style_named(self.style), "name").lower()
        level = value((styled | direct).get("outlineLvl"), ".")
        tag = "h1" if name.startswith(("heading", "title")) or level not in ("", "9") else "p"
        before, self.unended = self.unended, ""
        html, boxes = before + self._inner(element), "".join(self.boxes)
        self.style, self.boxes, self.is_level = outer
        if {"del", "moveFrom", "vanish"} & set(_children(direct.get("rPr"))):
            self.unended = html
            return boxes  # and it takes no number
        listed = _children(styled.get("numPr")) | _children(direct.get("numPr"))
        number, depth = value(listed.get("numId"), "."), value(listed.get("ilvl"), ".")
        label = escape(self.numbering.next(number, int(depth or 0))) if number else ""
        return office.block(tag, f"{label} {html}" if html.strip() else "") + boxes

    def _table(self, element: Element) -> str:
        rows, above = list[list[_Cell]](), dict[int, _Cell]()
        for row in _within(element, "tr"):
            if row.find("trPr/del") is not None:
                continue
            is_header = _is_on(_children(row.find("trPr")), "tblHeader")
            is_header |= not rows and self._is_bold(row)
            column = int(value(row, "trPr/gridBefore") or 0)
            rows.append(cells := [_Cell("td", column)] if column else [])
            for cell in _within(row, "tc"):
                width, merge = int(value(cell, "tcPr/gridSpan") or 1), cell.find("tcPr/vMerge")
                if merge is not None and merge.get("val") != "restart" and column in above:
                    above[column].height += 1
                else:
                    above[column] = _Cell("th" if is_header else "td", width, self.story(cell))
                    cells.append(above[column])
                column += width
        html = ("<tr>" + "".join(map(str, cells)) for cells in rows)
        return f"<table>{''.join(html)}</table>"

    def _is_bold(self, row: Element) -> bool:
        runs = (run for run in row.iter("r") if run.findtext("t", "").strip())
        return all(_is_on(self._properties(run), "b") for run in runs)


def _children(element: Element | None) -> Properties:
    return {} if element is None else {child.tag: child for child in element}


def _is_on(properties: Properties, name: str) -> bool:
    return name in properties and properties[name].get("val") not in office.NO


def _within(element: Element, tag: str) -> Iterator[Element]:
    """Rows and cells may be wrapped, as in a form's fields."""
    for child in element:
        yield from [child] if child.tag == tag else _within(child, tag)
