"""What HTML's tags mean for reading, by themselves or against a page's CSS."""

from collections import defaultdict
from typing import Any

from reader_formats import styles
from reader_formats.styles import ASIDE, BETWEEN_NUMBERS, BETWEEN_WORDS, UNREAD, Look, Sheets

HEADINGS = {"title", "h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary"),
    *("table", "td", "text", "th", "tr", "ul", "hgroup", "search", "xmp", "marquee"),
}
_UNSEEN = """script, style, template, iframe, noembed, datalist, rp, annotation, annotation-xml,
    svg :is(title, desc, defs, metadata), input:is([type=hidden], [type=password]),
    del:has(+ ins)"""
_UNREAD_IF_CLOSED = """nav, noscript, del, s, strike, audio, video, canvas,
    .pagenum, [role~=doc-pagebreak], [epub\\:type~=pagebreak]"""
_ROLES = {  # whatever the page's own CSS says
    "rt": ASIDE,
    "sub, [baseline-shift=sub]": "sub",
    "sup, [baseline-shift=super], [role~=doc-noteref], [epub\\:type~=noteref]": "sup",
}
_EDGES = {
    "a[href], small, big, font[size], q, math, object, embed, progress, meter": BETWEEN_NUMBERS,
    "img, svg, button, tspan:is([x], [y])": BETWEEN_WORDS,
}


def looks_of(document: Any, sheets_of: Sheets | None) -> dict[Any, Look]:
    """What the CSS gives, and what tags mean by themselves."""
    looks = defaultdict(Look, styles.looks_of(document, sheets_of))
    for selector, edge in _EDGES.items():
        for element in document.select(selector):
            looks[element] = looks[element]._replace(edge=max(looks[element].edge, edge))
    for selector, role in _ROLES.items():
        for element in document.select(selector):
            if looks[element].role not in UNREAD:
                looks[element] = looks[element]._replace(role=role)
    for element in document.select(_UNREAD_IF_CLOSED):
        if element.source_location and element.source_location.end_tag:
            looks[element] = Look(styles.STRUCK, BETWEEN_NUMBERS)
    return looks | dict.fromkeys(document.select(_UNSEEN), Look(styles.HIDDEN))
