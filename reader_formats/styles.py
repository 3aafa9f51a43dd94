"""What a page's own CSS hides, strikes, raises or lowers."""

import contextlib
import re
from collections import defaultdict
from typing import Any

from turbohtml import cssom

HIDDEN = "hidden"

_PROPERTIES = re.compile(
    r"display|visib|text-[di]|vertical|opacity|font-size|left|trans|anim", re.IGNORECASE
)
_SHOWS = re.compile(r"display\s*:\s*+(?!none)|visibility\s*:\s*visible", re.IGNORECASE)
_OUT_OF_SIGHT = re.compile(r"(?:opacity|font-size):0[a-z%]*$|(?:left|text-indent):-\d{4}")
_ON_ANY_SCREEN = re.compile(r"@media (?:only )?(?:screen|all)\s*\{((?:[^{}]*+\{[^{}]*+\})*+)\s*\}")
_NAME = re.compile(r"[.#][\w-]+")
_FOLDED = re.compile(r"collaps|accordion|tab-?pane|spoiler|toggle", re.IGNORECASE)
_SHIFTS = {"super": "sup", "sub": "sub"}


def looks_of(document: Any) -> dict[Any, str]:
    """The elements that CSS makes HIDDEN, or shows as it does a "del", a "sup" or a "sub"."""
    css = "\n".join(each.text for each in document.select("style:not([media=print])"))
    css = _ON_ANY_SCREEN.sub(r"\1", css)
    unfolding = _names_shown(css)
    rules = [
        (selector, {name: rule.style[name] for name in rule.style if _PROPERTIES.match(name)})
        for rule in cssom.StyleSheet(css).rules
        for selector in re.split(r",(?![^()]*\))", rule.selector_text)
    ]
    declared: dict[Any, dict[str, str]] = defaultdict(dict)
    for selector, own in sorted(rules, key=lambda rule: _weight(rule[0])):
        # A rule for another width of screen, or for a click, may show it again.
        applies = not unfolding & _names(selector) if _look(own, is_leaf=True) else own and declared
        with contextlib.suppress(ValueError):  # a browser passes over a bad selector too
            for element in document.select(selector) if applies else ():
                declared[element] |= own
    for element in document.select("[style]"):
        if _PROPERTIES.search(text := element.attr("style") or ""):
            style = cssom.StyleDeclaration.parse(text)
            declared[element] |= {name: style[name] for name in style}
    looks = {x: _look(own, is_leaf=not x.select_one("*")) for x, own in declared.items()}
    looks |= dict.fromkeys(document.select("[hidden]:not([hidden=until-found])"), HIDDEN)
    controls = document.select("[aria-controls]")
    opened = {name for each in controls for name in (each.attr("aria-controls") or "").split()}
    return {
        element: look
        for element, look in looks.items()
        if look != HIDDEN or not (element.attr("id") in opened or _comes_to_be_seen(element))
    }


def _look(style: dict[str, str], is_leaf: bool) -> str:
    """What an element's children may undo, or an animation, hides nothing."""

    def value(name: str) -> str:
        return style.get(name, "").lower()

    if value("display") == "none" or value("visibility") in ("hidden", "collapse"):
        return HIDDEN
    is_still = not any(name.startswith(("transition", "transform", "animation")) for name in style)
    if is_leaf and is_still and any(_OUT_OF_SIGHT.match(f"{x}:{value(x)}") for x in style):
        return HIDDEN
    if "line-through" in value("text-decoration") + value("text-decoration-line"):
        return "del"
    return _SHIFTS.get(value("vertical-align"), "")


def _weight(selector: str) -> tuple[int, int]:
    return selector.count("#"), len(re.findall(r"[.\[:]", selector))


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
