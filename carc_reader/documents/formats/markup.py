"""The paragraphs of HTML and of Markdown, with their lines in the source."""

import functools
from typing import Any

from carc_reader.documents.formats.paragraphs import BETWEEN_CELLS, Writer
from carc_reader.documents.formats.plain import write_plain

_HEADINGS = {"title", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("li", "main", "ol", "option", "p", "pre", "section", "summary", "table", "tr", "ul"),
}
_UNREAD = {"script", "style", "template", "noscript", "nav", "svg"}


def write_html(writer: Writer, text: str, first_line: int = 1) -> None:
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    if (root := etree.fromstring(text.encode(errors="replace"), parser)) is None:
        return
    line, breaks = first_line, 0

    def add(piece: str | None) -> None:
        nonlocal line, breaks
        for below, part in enumerate(piece.split("\n") if piece else ()):
            line += bool(below)
            writer.add(" " * bool(below) + part, line)
            breaks *= not part.strip()

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if event == "end":
            if tag in _BLOCKS:
                writer.end(is_heading=tag in _HEADINGS)
            add(element.tail)
            continue
        line = max(line, (element.sourceline or 1) + first_line - 1)
        breaks += tag == "br"
        if tag in _BLOCKS or breaks > 1:
            writer.end()
        if tag in ("br", "td", "th"):
            writer.separate(" " if tag == "br" else BETWEEN_CELLS)
        if tag in _UNREAD or "hidden" in element.attrib:
            walk.skip_subtree()
        elif tag == "pre":
            write_plain(writer, "".join(element.itertext()), line)
            walk.skip_subtree()
        else:
            add(element.text)
    writer.end()


def write_markdown(writer: Writer, text: str) -> None:
    line = 1
    for token in _markdown().parse(text):
        line = token.map[0] + 1 if token.map else line
        if token.type == "html_block":
            write_html(writer, token.content, line)
        elif token.type in ("fence", "code_block"):
            write_plain(writer, token.content, line + (token.type == "fence"))
        elif token.type in ("td_open", "th_open"):
            writer.separate(BETWEEN_CELLS)
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            writer.end(is_heading=token.type == "heading_close")
        for child in token.children or ():
            if child.type in ("text", "code_inline", "image"):
                writer.add(child.content, line)
            elif child.type in ("softbreak", "hardbreak") or child.content.startswith("<br"):
                writer.separate(" ")
                line += child.type != "html_inline"


@functools.cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"])
