"""What a page's own CSS hides, strikes, raises or lowers."""

import contextlib
import re
from collections import defaultdict
from typing import Any

HIDDEN = "hidden"

_PROPERTIES = re.compile(r"display|visibility|text-decoration|vertical-align", re.IGNORECASE)
_SHOWS = re.compile(r"display\s*:\s*+(?!none)|visibility\s*:\s*visible", re.IGNORECASE)
_NAME = re.compile(r"[.#][\w-]+")
_FOLDED = re.compile(r"collaps|accordion|tab-?pane|spoiler|toggle", re.IGNORECASE)
_SHIFTS = {"super": "sup", "sub": "sub"}


def looks_of(document: Any) -> dict[Any, str]:
    """The elements that CSS makes HIDDEN, or shows as it does a "del", a "sup" or a "sub"."""
    from turbohtml import cssom

    css = "\n".join(each.text for each in document.select("style:not([media=print])"))
    unfolding = _names_shown(css)
    declared: dict[Any, dict[str, str]] = defaultdict(dict)
    for rule in cssom.StyleSheet(css).rules:
        if _look(own := {name: rule.style[name] for name in rule.style}):
            # A rule for another width of screen, or for a click, may show it again.
            selectors = rule.selector_text.split(",")
            chosen = [each for each in selectors if not unfolding & _names(each)]
            with contextlib.suppress(ValueError):  # a browser passes over a bad selector too
                for element in document.select(",".join(chosen)):
                    declared[element] |= own
    for element in document.select("[style]"):
        if _PROPERTIES.search(text := element.attr("style") or ""):
            style = cssom.StyleDeclaration.parse(text)
            declared[element] |= {name: style[name] for name in style}
    looks = {element: _look(own) for element, own in declared.items()}
    looks |= dict.fromkeys(document.select("[hidden]:not([hidden=until-found])"), HIDDEN)
    controls = document.select("[aria-controls]")
    opened = {name for each in controls for name in (each.attr("aria-controls") or "").split()}
    return {
        element: look
        for element, look in looks.items()
        if look != HIDDEN or not (element.attr("id") in opened or _comes_to_be_seen(element))
    }


def _look(style: dict[str, str]) -> str:
    def value(name: str) -> str:
        return style.get(name, "").lower()

    if value("display") == "none" or value("visibility") in ("hidden", "collapse"):
        return HIDDEN
    if "line-through" in value("text-decoration") + value("text-decoration-line"):
        return "del"
    return _SHIFTS.get(value("vertical-align"), "")


def _names(selector: str) -> set[str]:
    """The classes and ids of what the selector selects."""
    return set(_NAME.findall("".join(selector.split()[-1:])))


def _names_shown(css: str) -> set[str]:
    rules = (block.rpartition("{") for block in css.split("}"))
    selectors = (
        selector
        for head, _, body in rules
        if _SHOWS.search(body) and "@media print" not in head
        for selector in head.rpartition("{")[2].split(",")
    )
    return {name for selector in selectors for name in _names(selector)}


def _comes_to_be_seen(element: Any) -> bool:
    """A page until it has loaded, a tab or a fold, and the source of a formula's picture."""
    return (
        element.matches("html, body, [role=tabpanel], :has(> math)")
        or _FOLDED.search(element.attr("class") or "") is not None
    )
