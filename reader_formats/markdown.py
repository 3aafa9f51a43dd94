"""Markdown as the HTML that it shows, with its lines in the source."""

import re
from collections.abc import Iterator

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
_NO_TEXT = re.compile(r"<sup[^<>]*>.*?</sup>|<[^<>]*>|&\w+;")
_WORDS = re.compile(r"\w+(?:[ ,.]+\w+){0,3}")
_FURTHEST = 20_000  # characters of the source that may show nothing
_SWALLOWING = "script", "style", "title", "textarea", "template", "iframe", "select", "svg", "math"
_CODE_OR_UNSEEN = re.compile(
    r"(?s:^ *(```|~~~).*?(?:^ *\1|\Z))|`[^`\n]+`"
    r"|(?P<unseen>~~(?=[^\s~])(?:[^~\n]|\n(?!\s*\n))+(?<=\S)~~|<(del|s|strike)>[^<]*</\3>"
    r"|<!--(?s:(?!<!--).)*?-->)",
    re.MULTILINE,
)


def write_markdown(writer: Writer, text: str) -> None:
    text = _FRONT_MATTER.sub(r"```\1```", re.sub(r"\r\n?", "\n", text))
    html = _PARSER.html(text)
    for tag in _SWALLOWING:
        if f"</{tag}" not in html:  # the prose names the tag
            html = html.replace(f"<{tag}>", f"&lt;{tag}>")
    lines = list(_source_lines(html, text))
    write_html(writer, html, lambda line: lines[min(line, len(lines)) - 1])


def without_unseen(text: str) -> str:
    """Markdown with spaces for its struck text and comments, so that all else keeps its offset."""
    return _CODE_OR_UNSEEN.sub(lambda x: re.sub(r"\S", " ", x[0]) if x["unseen"] else x[0], text)


def _source_lines(html: str, text: str) -> Iterator[int]:
    """For each line of the HTML, the next line of the Markdown that has its first words."""
    start, number = 0, 1  # of the first line that is not yet matched
    for line in html.split("\n"):
        words = _WORDS.search(_NO_TEXT.sub("<>", line))
        if not words or (at := text.find(words[0], start, start + _FURTHEST)) < 0:
            yield number
            continue
        yield (number := number + text.count("\n", start, at))
        start, number = text.find("\n", at) + 1 or len(text), number + 1
