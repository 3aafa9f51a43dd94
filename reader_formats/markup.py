"""The one walker of markup. HTML comes to it as it is, and other formats once they are HTML."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import turbohtml

from reader_formats import notation
from reader_formats.paragraphs import Paragraph, Writer
from reader_formats.plain import write_plain
from reader_formats.styles import HIDDEN, looks_of
from reader_formats.tables import Cell, after_label, write_table

_HEADINGS = {"title", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary"),
    *("table", "td", "text", "th", "tr", "ul"),
}
_UNSEEN = {HIDDEN, "script", "style", "template", "iframe", "noembed", "datalist", "rt", "rp"}
_UNSEEN_IF_CLOSED = {"nav", "noscript", "del", "s", "strike", "audio", "video", "canvas"}
_FURNITURE = """svg :is(title, desc, defs, metadata), annotation, annotation-xml, .pagenum,
    [role=doc-pagebreak], [role=doc-noteref], [epub\\:type=pagebreak], [epub\\:type=noteref],
    sup:has(a[href^="#"]), a[href^="#"] > sup, .footnote-definition-label,
    input:is([type=hidden], [type=password])"""
_LINK_SIGN = re.compile(r"[¶#§^↑↩🔗]\ufe0e?|\[\d+\]")
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:-]++)([^<>]*)/>")

Steps = Iterator[Any]  # the nodes to read before an element is finished


def write_html(writer: Writer, html: str, place_of: Callable[[int], int] = int) -> None:
    """`place_of` turns a line of the HTML into a place in the file."""
    if re.match(r"\s*<\?xml", html):
        html = _from_xhtml(html)
    document = turbohtml.parse(html, source_locations=True, allow_declarative_shadow_roots=False)
    looks = looks_of(document) | dict.fromkeys(document.select(_FURNITURE), HIDDEN)
    walker = _Walker(writer, place_of, looks)
    unfinished: list[Steps] = [iter(document)]  # pages nest deeper than Python's calls may
    while unfinished:
        for node in unfinished[-1]:
            if isinstance(node, turbohtml.Element):
                unfinished.append(walker.read(node))
                break
            if isinstance(node, turbohtml.Text):
                walker.read_text(node.data)
            elif isinstance(node, turbohtml.Comment):
                walker.line += node.data.count("\n")
        else:
            unfinished.pop()
    writer.end()


def write_xhtml(writer: Writer, text: str) -> None:
    write_html(writer, _from_xhtml(text))


def _from_xhtml(text: str) -> str:
    """To HTML, <script/> opens a script that never ends."""
    return _SELF_CLOSED.sub(r"<\1\2></\1>", text)


class _Walker:
    def __init__(self, writer: Writer, place_of: Callable[[int], int], looks: dict) -> None:
        self.writer, self.place_of, self.looks = writer, place_of, looks
        self.line, self.follows_break = 1, False
        self.lead: list[Paragraph] = []  # an item's number or a term, waiting for its text
        self.terms: list[Paragraph] = []
        self.numbers: list[tuple[str, Iterator[int]]] = []  # of each open list: its style, and next
        self.tables: list[list[list[Cell]]] = []

    def read_text(self, text: str) -> None:
        for below, part in enumerate(text.split("\n")):
            if below:
                self.line += 1
                self.writer.separate(" ")
            if part:
                self._add(part)

    def read(self, element: Any) -> Steps:
        tag, look, source = element.tag, self.looks.get(element), element.source_location
        if source:
            self.line = max(self.line, source.start_tag.end_line)
        is_closed = source and source.end_tag
        if is_block := tag in _BLOCKS:
            self.writer.end()
        if look in (HIDDEN, "del") or tag in _UNSEEN or (tag in _UNSEEN_IF_CLOSED and is_closed):
            if tag in ("td", "th") and look == "del":
                yield from self._cell(element, ())
        elif (look or tag) in ("sup", "sub") and not is_block:
            yield from self._shifted(element, look or tag)
        else:
            yield from _READERS.get(tag, _Walker._plain)(self, element)
        if is_block:
            self.writer.end(is_heading=tag in _HEADINGS)
        if is_closed:
            self.line = max(self.line, source.end_tag.end_line)

    def _add(self, text: str) -> None:
        if text.strip():
            self.follows_break = False
            self._write_lead()
        self.writer.add(text, self.place_of(self.line))

    def _write_lead(self) -> None:
        for paragraph in self.lead:
            self.writer.copy(paragraph)
        self.lead = []

    def _plain(self, element: Any) -> Any:
        return element

    def _link(self, element: Any) -> Any:
        is_sign = "#" in (element.attr("href") or "") and _LINK_SIGN.fullmatch(element.text.strip())
        return () if is_sign else element

    def _break(self, element: Any) -> Any:
        if self.follows_break:
            self.writer.end()
        self.writer.separate(" ")
        self.follows_break = True
        return ()

    def _shifted(self, element: Any, tag: str) -> Any:
        whole, before = element.text, self.writer.latest()
        if not 0 < len(text := whole.strip()) <= notation.LONGEST_SHIFT:
            self.writer.separate(" ")
            return element
        after = " " if whole[-1].isspace() else getattr(element.next_sibling, "text", "")
        shown = (
            notation.raised(text, before, after) if tag == "sup" else notation.lowered(text, before)
        )
        self._add(whole.replace(text, shown))
        return ()

    def _formula(self, element: Any) -> Any:
        def text(node: Any) -> str:
            parts = [text(each) for each in node.select(":scope > *") if each not in self.looks]
            return notation.formula(node.tag, parts) if parts else node.text.strip()

        self._add(text(element))
        return ()

    def _field(self, element: Any) -> Any:
        if element.tag == "select":
            chosen = element.select("option[selected]") or element.select("option")[:1]
            value = ", ".join(each.text for each in chosen)
        elif element.attr("type") in ("checkbox", "radio"):
            value = "☒" if element.checked else "☐"
        else:
            value = element.field_value or ""
        self._add(f" {value} ")
        return ()

    def _preformatted(self, element: Any) -> Any:
        for each in element.select("*"):
            if each.tag == "br":
                each.insert_adjacent_html("afterend", "\n")
            elif each.tag in ("del", "s") or self.looks.get(each) in (HIDDEN, "del"):
                each.clear()
        self._write_lead()
        write_plain(self.writer, element.text, self.place_of(self.line))
        return ()

    def _list(self, element: Any) -> Steps:
        style = element.attr("type") or "1" if element.tag == "ol" else ""
        self.numbers.append((style, itertools.count(_number(element, "start"))))
        yield from element
        self.numbers.pop()

    def _item(self, element: Any) -> Steps:
        if not (self.numbers and (style := self.numbers[-1][0])):
            yield from element
            return
        if element.attr("value"):
            self.numbers[-1] = style, itertools.count(_number(element, "value"))
        number = notation.numeral(next(self.numbers[-1][1]), style)
        self.lead.append(Paragraph(f"{number}. ", [(0, self.place_of(self.line))], False))
        yield from element
        self.lead = []

    def _term(self, element: Any) -> Steps:
        start = len(self.writer.paragraphs)
        yield from element
        self.terms = self.writer.take(start) if _precedes_meaning(element) else []

    def _meaning(self, element: Any) -> Steps:
        terms, self.terms = self.terms, []
        self.lead += [each._replace(text=each.text + after_label(each.text)) for each in terms]
        yield from element
        self._write_lead()
        self.terms = terms if _precedes_meaning(element) else []

    def _table(self, element: Any) -> Steps:
        self._write_lead()
        self.writer.end()
        self.tables.append([[]])
        yield from element
        write_table(self.writer, self.tables.pop())

    def _row(self, element: Any) -> Any:
        if self.tables:
            self.tables[-1].append([])
        return element

    def _cell(self, element: Any, content: Any = None) -> Steps:
        start = len(self.writer.paragraphs)
        yield from element if content is None else content
        if self.tables:
            is_header = element.tag == "th" or element.parent.parent.tag == "thead"
            size = (max(_number(element, name), 1) for name in ("colspan", "rowspan"))
            self.tables[-1][-1].append(Cell(self.writer.take(start), is_header, *size))


def _precedes_meaning(element: Any) -> bool:
    return next((each.tag for each in element.next_siblings if hasattr(each, "tag")), "") == "dd"


def _number(element: Any, attribute: str) -> int:
    found = (value := element.attr(attribute)) and re.match(r"\s*-?\d{1,9}", value)
    return int(found[0]) if found else 1


_READERS: dict[str, Callable[[_Walker, Any], Any]] = {
    "a": _Walker._link,
    "br": _Walker._break,
    "math": _Walker._formula,
    "pre": _Walker._preformatted,
    **dict.fromkeys(("input", "select", "textarea"), _Walker._field),
    **dict.fromkeys(("ol", "ul"), _Walker._list),
    "li": _Walker._item,
    "dt": _Walker._term,
    "dd": _Walker._meaning,
    "table": _Walker._table,
    "tr": _Walker._row,
    **dict.fromkeys(("td", "th"), _Walker._cell),
}
