"""Markdown as the HTML that it shows, with its lines in the source."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

from pyromark import Markdown, Options

from reader_formats.markup import write_html
from reader_formats.paragraphs import Writer

_PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_SUBSCRIPT  # or one tilde strikes too
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_DEFINITION_LIST
)
_FRONT_MATTER = re.compile(r"\A---(\n\w[\w -]*:.*?\n)---(?=\n)", re.DOTALL)
_TAGS = {"Paragraph": "p", "Heading": "h1", "BlockQuote": "blockquote", "CodeBlock": "pre"}
_TAGS |= {"Table": "table", "TableHead": "thead", "TableRow": "tr", "TableCell": "td", "Item": "li"}
_TAGS |= {"DefinitionList": "dl", "DefinitionListTitle": "dt", "DefinitionListDefinition": "dd"}
_TAGS |= {"Strikethrough": "s", "Subscript": "sub", "Link": "a", "Image": "template"}
_ALONE = {"SoftBreak": "\n", "HardBreak": "<br>", "Rule": "<hr>"}
_RAW = "script|style|textarea|title|iframe|xmp|noembed|noframes|plaintext"  # hold no markup
_NEVER_ENDS = re.compile(  # what would open a block of HTML that runs to the file's end
    r"(?is)<(?=(script|style|textarea|pre)\b(?!(?:(?!<\1).)*?[^`]</\1>)"
    r"|!--(?!(?:(?!<!--).)*?-->)|\?|![\[a-z](?!octype))"
)
_LESS = "\x01"  # stands for a "<" that is text, while the Markdown is parsed
_MARKUP = re.compile(
    rf"(?is)<!--.*?-->|<!doctype[^<>]*>|<(?P<raw>{_RAW})\b(?:(?!<(?P=raw)).)*?</(?P=raw)>"
    r"""|(?P<tag><(?P<end>/?)(?P<name>[a-z][\w:-]*+)(?:"[^"]*"|'[^']*'|[^<>])*+>)|(?P<less><)"""
)
_SWALLOWS = re.compile(r"(?is)<(?:template|select|svg|math|datalist|frameset)\b|<div.*hidden")
_NEEDS_NO_END = re.compile(r"(?is)<(?:[bh]r|wbr|p|li|t[rdh]|d[dt])\b|.*=")
_CODE_OR_UNSEEN = re.compile(
    r"(?s:^ *(```|~~~).*?(?:^ *\1|\Z))|`[^`\n]+`"
    r"|(?P<unseen>~~(?=[^\s~])(?:[^~\n]|\n(?!\s*\n))+(?<=\S)~~|<(del|s|strike)>[^<]*</\3>"
    r"|<!--(?s:(?!<!--).)*?-->)",
    re.MULTILINE,
)


def write_markdown(writer: Writer, text: str) -> None:
    text = _FRONT_MATTER.sub(r"```\1```", re.sub(r"\r\n?", "\n", text))
    pieces = _pieces(_NEVER_ENDS.sub(_LESS, text.replace(_LESS, " ")))
    write_html(writer, "".join(_with_stray_tags_as_text(pieces)).replace(_LESS, "&lt;"))


def without_unseen(text: str) -> str:
    """Markdown with spaces for its struck text and comments, so that all else keeps its offset."""
    return _CODE_OR_UNSEEN.sub(lambda x: re.sub(r"\S", " ", x[0]) if x["unseen"] else x[0], text)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each piece's kind and its HTML, which comments keep on the line of its source."""
    source, position, behind = text.encode(), 0, 0
    notes: dict[str, int] = defaultdict(lambda: len(notes) + 1)
    ends, block = [], []
    event: Any
    for event, span in _PARSER.events_with_range(text):
        kind, content = _unpacked(event)
        if kind == "Html":  # which comes line by line
            block.append(content)
            continue
        if kind != "End" and span["start"] > position:
            behind += source.count(b"\n", position, span["start"])
            position = span["start"]
            if behind > 0:
                yield "", "<!--" + "\n" * behind + "-->"
                behind = 0
        if kind == "Start":
            html, end = _tags(*_unpacked(content), notes)
            ends.append(end)
        elif kind == "End":
            kind, html, block = "Html" if block else kind, "".join(block) + ends.pop(), []
        elif kind == "FootnoteReference":
            html = f"<sup><a href>{notes[content.casefold()]}</a></sup>"
        else:
            html = content if kind == "InlineHtml" else _ALONE.get(kind) or escape(content)
        behind -= html.count("\n")
        yield kind, html


def _unpacked(event: Any) -> tuple[str, Any]:
    return (event, "") if isinstance(event, str) else next(iter(event.items()))


def _tags(name: str, details: Any, notes: dict[str, int]) -> tuple[str, str]:
    if name == "FootnoteDefinition":
        return f"<ol start={notes[details.casefold()]}><li>", "</ol>"
    if name == "List":
        return ("<ul>", "</ul>") if details is None else (f"<ol start={details}>", "</ol>")
    link = f' href="{escape(details["dest_url"])}"' if name == "Link" else ""
    return (f"<{_TAGS[name]}{link}>", f"</{_TAGS[name]}>") if name in _TAGS else ("", "")


def _with_stray_tags_as_text(pieces: Iterator[tuple[str, str]]) -> list[str]:
    """A tag that is not closed, in its sentence if it has one, is a name or a placeholder."""
    html: list[str] = []
    unclosed, paragraph = defaultdict[tuple, list[int]](list), 0  # places in `html`
    for kind, piece in pieces:
        position, is_inline = 0, kind == "InlineHtml"
        paragraph += kind == "Start" and piece in ("<p>", "<li>", "<td>", "<h1>")
        for markup in _MARKUP.finditer(piece) if kind.endswith("Html") else ():
            html += piece[position : markup.start()], markup[0]
            position, name = markup.end(), (markup["name"] or "").lower()
            if markup["less"] or re.fullmatch(_RAW, name):
                html[-1] = escape(markup[0])
            elif markup["end"]:
                del (unclosed[name, paragraph] or unclosed[name, None])[-1:]
            elif name:
                unclosed[name, paragraph if is_inline else None].append(len(html) - 1)
        html.append(piece[position:])
    for (_, within), indexes in unclosed.items():
        for index in indexes:
            is_named = within is not None and not _NEEDS_NO_END.match(html[index])
            if is_named or _SWALLOWS.match(html[index]):
                html[index] = escape(html[index])
    return html
