"""XHTML as the HTML that means the same, on the same lines. Real books are not always XML."""

import re
from html import escape

_PREFIX = re.compile(r"""xmlns:(\w+)=["']http://www\.(w3\.org|idpf\.org/2007/ops)""")
_XML_ONLY = re.compile(
    r"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"""|<(?!br\b)(?P<tag>[\w:-]++)(?P<attributes>(?:"[^"<]*"|'[^'<]*'|[^<>/"']|/(?!>))*+)/>"""
    r"|(?P<code><(?P<name>script|style)\b[^<>]*>.*?(?:</(?P=name)|\Z))"
)


def as_html(text: str) -> str:
    for prefix, owner in dict(_PREFIX.findall(text)).items():
        text = (
            re.sub(rf"(</?){prefix}:", r"\1", text)
            if owner == "w3.org"
            else text.replace(f"{prefix}:type=", "epub:type=")
        )
    return _XML_ONLY.sub(_rewritten, text)


def _rewritten(piece: re.Match[str]) -> str:
    if piece["tag"]:  # to HTML, <script/> opens a script that never ends
        return f"<{piece['tag']}{piece['attributes']}></{piece['tag']}>"
    if piece["code"]:  # which HTML takes as it is
        return piece[0].replace("<![CDATA[", "").replace("]]>", "")
    return piece[0] if piece["text"] is None else escape(piece["text"])
