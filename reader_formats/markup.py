"""The one walker of markup. HTML comes to it as it is, and other formats once they are HTML."""

import itertools
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import turbohtml

from reader_formats import notation, styles, tags, xhtml
from reader_formats.paragraphs import Paragraph, Verbatim, Writer
from reader_formats.plain import write_plain
from reader_formats.styles import ASIDE, BETWEEN_NUMBERS, BETWEEN_WORDS, PLAIN, UNREAD, Look, Sheets
from reader_formats.tables import Cell, after_label, write_table

_PARTED = {  # what stands before an edge, a line end, and what follows it
    BETWEEN_NUMBERS: re.compile(r"\d[.,]?\n[-−+.,]?\d|[⁰-⁹¹²³]\n[⁰-⁹¹²³]|[₀-₉]\n[₀-₉]"),
    BETWEEN_WORDS: re.compile(r"""[^(\[{"'“‘$€£/–-]\n(?:[^\W⁰-₎¹²³]|[$€£(]|[-−+.,]\d)"""),
}
_LINK_SIGN = re.compile(r"[¶#^↑↩🔗]\ufe0e?")

Steps = Iterator[Any]  # the nodes to read before an element is finished


def write_html(writer: Writer, html: str, place: int = 0, sheets_of: Sheets | None = None) -> None:
    """The text's `place` in its file is its line in the HTML, unless one is given. `sheets_of`
    opens the style sheets that it links to."""
    if re.match(r"\s*<\?xml", html):
        html = xhtml.as_html(html)
    document = turbohtml.parse(html, source_locations=True, allow_declarative_shadow_roots=False)
    walker = _Walker(writer, place, tags.looks_of(document, sheets_of))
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


def write_xhtml(writer: Writer, text: str, sheets_of: Sheets | None = None) -> None:
    write_html(writer, xhtml.as_html(text), sheets_of=sheets_of)


class _Walker:
    def __init__(self, writer: Writer, place: int, looks: dict) -> None:
        self.writer, self.place, self.looks = writer, place, looks
        self.line, self.follows_break = 1, False
        self.edge = 0  # the widest that was passed since the last text
        self.setting = self.last_setting = PLAIN.setting  # of the text at hand, and of the last
        self.lead: list[Paragraph] = []  # an item's number or a term, waiting for its text
        self.terms: list[Paragraph] = []
        self.numbers: list[tuple[str, Iterator[int]]] = []  # of each open list: its style, and next
        self.tables: list[list[list[Cell]]] = []

    def read_text(self, text: str) -> None:
        for below, part in enumerate(text.split("\n")):
            if below:
                self.line += 1
                self.writer.end_line()
            if part:
                self._add(part)

    def read(self, element: Any) -> Steps:
        tag, source = element.tag, element.source_location
        role, edge, setting = self.looks.get(element, PLAIN)
        outer, self.setting = self.setting, setting or self.setting
        if source:
            self.line = max(self.line, source.start_tag.end_line)
        self.edge = max(self.edge, edge)
        if role == ASIDE and type(self.writer) is Writer and self.writer.latest():
            # A note beside a sentence follows its paragraph.
            self.looks[element] = Look(styles.BLOCK)
            aside = yield from self._apart(Writer(), [element])
            self.writer.asides += aside.take(0)
        elif role != styles.HIDDEN:
            is_block = role != styles.INLINE and (
                tag in tags.BLOCKS or role in (styles.BLOCK, ASIDE)
            )
            if is_block:
                self.writer.end()
            if role in UNREAD:
                yield from self._cell(element, ()) if tag in ("td", "th") else ()
            elif role in ("sup", "sub") and not is_block:
                yield from self._shifted(element, role)
            else:
                yield from _READERS[tag](self, element) if tag in _READERS else element
            if is_block:
                self.writer.end(is_heading=tag in tags.HEADINGS)
        self.edge, self.setting = max(self.edge, edge), outer
        if source and source.end_tag:
            self.line = max(self.line, source.end_tag.end_line)

    def _apart(self, writer: Any, nodes: Iterable[Any]) -> Generator[Any, None, Any]:
        """Read some nodes into a writer of their own."""
        self._write_lead()
        outer, self.writer = self.writer, writer
        yield from nodes
        self.writer = outer
        return writer

    def _add(self, text: str) -> None:
        if text.strip():
            self.follows_break = False
            self._write_lead()
        widest = self.edge or BETWEEN_NUMBERS * (self.setting != self.last_setting)
        if widest and not text[:1].isspace():
            meeting = f"{self.writer.latest()[-2:]}\n{text[:2]}"
            if any(_PARTED[edge].search(meeting) for edge in range(1, widest + 1)):
                self.writer.separate(" ")
        self.edge, self.last_setting = 0, self.setting
        self.writer.add(text, self.place or self.line)

    def _write_lead(self) -> None:
        for paragraph in self.lead:
            self.writer.copy(paragraph)
        self.lead = []

    def _link(self, element: Any) -> Any:
        is_sign = "#" in (element.attr("href") or "") and _LINK_SIGN.fullmatch(element.text.strip())
        return () if is_sign else element

    def _break(self, element: Any) -> Any:
        if self.follows_break:
            self.writer.end()
        self.writer.end_line()
        self.follows_break = True
        return ()

    def _shifted(self, element: Any, role: str) -> Steps:
        if len(element.text.strip()) > notation.LONGEST_SHIFT or element.select_one("li, dd, td"):
            self.writer.separate(" ")
            yield from element
            self.writer.separate(" ")
            return
        edge = self.edge
        whole = (yield from self._apart(Verbatim(), element)).text()
        edge, self.edge = self.edge, edge
        before, after = self.writer.latest(), self._text_after(element)
        self._add(notation.shifted(whole, 1 if role == "sup" else -1, before, after))
        self.edge = edge

    def _text_after(self, element: Any) -> str:
        """A slash counts only as a fraction's, which has its denominator below it."""
        nodes = (node for node in element.following if isinstance(node, turbohtml.Text))
        if not (text := getattr(next(nodes, None), "data", "")).startswith("/"):
            return text
        below = getattr(next(nodes, None), "parent", None)
        return text if text == "/" and self.looks.get(below, PLAIN).role == "sub" else ""

    def _formula(self, element: Any) -> Any:
        def text(node: Any) -> str:
            shown = (part for part in node.select(":scope > *") if self._is_read(part))
            parts = list(map(text, shown))
            return notation.formula(node.tag, parts) if parts else node.text.strip()

        self._add(text(element))
        return ()

    def _is_read(self, element: Any) -> bool:
        return self.looks.get(element, PLAIN).role not in UNREAD

    def _field(self, element: Any) -> Any:
        if element.tag == "select":
            chosen = element.select("option[selected]") or element.select("option")[:1]
            value = ", ".join(option.text for option in chosen)
        elif element.attr("type") in ("checkbox", "radio"):
            value = "☒" if element.checked else "☐"
        else:
            value = element.field_value or ""
        self._add(f" {value} ")
        return ()

    def _preformatted(self, element: Any) -> Steps:
        lines = yield from self._apart(Verbatim(), element)
        write_plain(self.writer, lines.text(), lines.first_place)

    def _list(self, element: Any) -> Steps:
        style = element.attr("type") or "1" if element.tag == "ol" else ""
        step = -1 if "reversed" in element.attrs else 1
        first = len(element.select(":scope > li")) if step < 0 else 1
        self.numbers.append((style, itertools.count(_number(element, "start", first), step)))
        yield from element
        self.numbers.pop()

    def _item(self, element: Any) -> Steps:
        if not (self.numbers and (style := self.numbers[-1][0])):
            yield from element
            return
        if element.attr("value"):
            self.numbers[-1] = style, itertools.count(_number(element, "value"))
        number = notation.numeral(next(self.numbers[-1][1]), style)
        self.lead.append(Paragraph(f"{number}. ", [(0, self.place or self.line)], False))
        yield from element
        self.lead = []

    def _term(self, element: Any) -> Steps:
        start = len(self.writer.paragraphs)
        yield from element
        self.terms = self.writer.take(start) if self._precedes_meaning(element) else []

    def _meaning(self, element: Any) -> Steps:
        terms, self.terms = self.terms, []
        self.lead += [term._replace(text=term.text + after_label(term.text)) for term in terms]
        yield from element
        self._write_lead()
        self.terms = terms if self._precedes_meaning(element) else []

    def _precedes_meaning(self, element: Any) -> bool:
        following = next((node for node in element.next_siblings if hasattr(node, "tag")), None)
        return following is not None and following.tag == "dd" and self._is_read(following)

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


def _number(element: Any, attribute: str, default: int = 1) -> int:
    digits = re.match(r"\s*-?\d{1,9}", element.attr(attribute) or "")
    return int(digits[0]) if digits else default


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
