"""Markdown as the HTML that it shows, with its lines in the source."""

import re
from bisect import bisect_left
from collections import defaultdict

from carc_reader.documents.formats.markup import write_html
from carc_reader.documents.formats.paragraphs import Writer

_FRONT_MATTER = re.compile(r"\A---(\r?\n\w[\w -]*:.*?\n)---(?=\r?\n)", re.DOTALL)
_POSITION = re.compile(r' data-sourcepos="(\d+):[^"]*"')
_NOTE = re.compile(r"^\[\^([\w-]+)\]:(?= )", re.MULTILINE)
_NOTE_MARK = re.compile(r"\[\^([\w-]+)\]")
_SWALLOWING = "script", "style", "title", "textarea", "template", "iframe", "select", "svg", "math"
_CODE_OR_STRUCK = re.compile(
    r"(?s:^ *(```|~~~).*?(?:^ *\1|\Z))|`[^`\n]+`"
    r"|(?P<struck>~~(?=[^\s~])(?:[^~\n]|\n(?!\s*\n))+(?<=\S)~~|<(del|s|strike)>[^<]*</\3>)",
    re.MULTILINE,
)


def write_markdown(writer: Writer, text: str) -> None:
    from cmarkgfm import Options, markdown_to_html_with_extensions

    text = _FRONT_MATTER.sub(r"```\1```", text)
    options = Options.CMARK_OPT_SOURCEPOS | Options.CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE
    options |= Options.CMARK_OPT_UNSAFE  # which keeps its own HTML: that is read, and never shown
    html = markdown_to_html_with_extensions(_plain_notes(text), options, ["table", "strikethrough"])
    places = _source_lines(html, text)
    html = _POSITION.sub("", html)
    for tag in _SWALLOWING:
        if f"</{tag}" not in html:  # the prose names the tag
            html = html.replace(f"<{tag}>", f"&lt;{tag}>")
    write_html(writer, html, places.__getitem__)


def _plain_notes(text: str) -> str:
    """Notes stay where they are written, as a list. The parser would drop one that has no mark."""
    names = set(_NOTE.findall(text))
    return _NOTE_MARK.sub(lambda x: "" if x[1] in names else x[0], _NOTE.sub("-", text))


def without_struck(text: str) -> str:
    """Markdown with spaces for its struck text, so that all else keeps its offset."""
    return _CODE_OR_STRUCK.sub(lambda x: re.sub(r"\S", " ", x[0]) if x["struck"] else x[0], text)


def _source_lines(html: str, text: str) -> list[int]:
    """For each line of the HTML, from 1, the line of the Markdown that it came from."""
    source, raw = re.split(r"\r\n?|\n", text), defaultdict(list)
    for number, line in enumerate(source, start=1):
        if line.lstrip().startswith("<"):  # HTML that is passed on has no position
            raw[line.strip()].append(number)
    places, known = [0], 0
    for line in html.split("\n"):
        numbers = raw.get(line.strip(), [])
        if found := _POSITION.search(line):
            known = int(found[1])
            is_fenced = line.startswith("<pre") and source[known - 1].lstrip("> ")[:1] in "`~"
            places.append(known + is_fenced)
        elif (at := bisect_left(numbers, known + 1)) < len(numbers) and line[:2] != "</":
            places.append(known := numbers[at])
        else:
            places.append(places[-1] + 1)
    return places
