"""What Word files and slides write alike: equations, diagrams, and runs of text."""

import itertools
from html import escape
from xml.etree.ElementTree import Element

from reader_formats.archive import Archive, Link
from reader_formats.notation import formula

YES, NO = ("1", "true", "on"), ("0", "false", "off")

_SIGNS = {"begChr": "(", "endChr": ")", "sepChr": "|", "chr": "∫"}  # unless the file has others


def run(html: str, shift: str) -> str:
    """`shift` is "sup", "sub" or nothing."""
    return f"<{shift}>{html}</{shift}>" if shift else html


def block(tag: str, html: str) -> str:
    """An exponent that was typed in two goes is one exponent."""
    return f"<{tag}>{html.replace('</sup><sup>', '').replace('</sub><sub>', '')}</{tag}>"


def equation(element: Element) -> str:
    def sign(name: str) -> str:
        given = element.find(f"{element.tag}Pr/{name}")
        return _SIGNS[name] if given is None else escape(given.get("val", ""))

    if element.tag == "t":
        return escape(element.text or "")
    shown = (child for child in element if not child.tag.endswith("Pr") and child.tag != "del")
    # Runs that follow each other are one piece of text, which may be one number.
    groups = itertools.groupby(shown, key=lambda child: child.tag in ("r", "ins") or child)
    parts = ["".join(map(equation, group)) for _, group in groups]
    if element.tag == "d":
        return sign("begChr") + sign("sepChr").join(parts) + sign("endChr")
    return formula(element.tag, [sign("chr"), *parts] if element.tag == "nary" else parts)


def diagram(element: Element, archive: Archive, links: dict[str, Link]) -> str:
    """SmartArt keeps its text in a part of its own."""
    link = links.get(element.get("dm", ""))
    paragraphs = archive.xml(link.part).iter("p") if link else ()
    return "".join(block("p", escape("".join(node.itertext()))) for node in paragraphs)
