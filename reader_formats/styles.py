"""How a page's CSS sets each element, from turbohtml's cascade, as on a wide screen."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from turbohtml import Element, Text, cssom

HIDDEN, BLANK, STRUCK = "hidden", "blank", "struck"  # the last two keep their room
BLOCK, INLINE, ASIDE = "block", "inline", "aside"
UNREAD = HIDDEN, BLANK, STRUCK
BETWEEN_NUMBERS, BETWEEN_WORDS = 1, 2  # where an element's edges are read as a space

Sheets = Callable[[str], Iterable[str]]  # from some CSS to the sheets that it imports, and itself

_DEFAULTS = ":where(div, p, li) { display: block } :where([hidden]) { display: none }"
# turbohtml computes none of the properties on the right, so they borrow names that we don't need.
_BORROWED = {
    "box-sizing": "text-decoration(?:-line)?",
    "z-index": "transform|font-variant-position|font-feature-settings",
    "min-height": "transition|animation",
    "max-height": r"content|(?:margin|padding)-inline[\w-]*",
}
_RENAMED = re.compile(
    rf"(?i)(?<![\w.#-])(?:({')|('.join(_BORROWED.values())})|{'|'.join(_BORROWED)})\s*:"
)
_GROUP = re.compile(r"@(media|supports|layer)([^@;]*)\{$")
_WIDE = re.compile(r"(?i)(?:only|screen|all|and|not print|\((?:min-width|width *>)[^)]*\)|\s)*")
# Other sheets, variables and nested rules.
_NOT_COMPUTED = re.compile(r"@import|(?:display|align|top): *var\(|(?:\A|\})[^@{}]*\{[^{}]*\{")
_PSEUDO = re.compile(r"::?(?:before|after)\s*$")
_STATE = re.compile(r"(?i):(?:hover|focus|checked|target)|open|active|show|expand|select|visible")
_SHOWS = re.compile(r"(?i)display: (?!none)|visibility: visible")
_HIDES = re.compile(r"(?i)(?:display: none|visibility: hidden)(?! !)")
_FOLDED = "[hidden=until-found], [role=tabpanel], html, body"
_FOLDED_CLASS = re.compile(r"(?i)collaps|accordion|tab-?pane|spoiler|toggle")
_SIGHT = "opacity", "font-size", "left", "text-indent"
_OUT_OF_SIGHT = re.compile(r"(?:opacity|font-size):0[a-z%]*;|-\d{4}")
_INITIAL = re.compile(r"\W?[^\W\d]")  # which is set large, and belongs to its word
_MOVE = re.compile(r"(?i)translate(?:Y\(|\([^,]*,)([^)]*)|\b(super|sups|subs?)\b")
_SPACES = "margin-left", "margin-right", "padding-left", "padding-right", "max-height"
_EMS = {"px": 1 / 16, "pt": 1 / 12, "%": 0.01, "ex": 0.5}  # in each unit
_LIFTS = {"super": 1, "sups": 1, "sub": -1, "subs": -1, "top": 0.15, "bottom": -0.15}


class Look(NamedTuple):
    role: str = ""  # one of the above, "sup" or "sub"
    edge: int = 0
    setting: tuple[str, float] | None = None  # its size and lift, unless they are its parent's


PLAIN = Look()


def looks_of(document: Any, sheets_of: Sheets | None) -> dict[Any, Look]:
    """The looks that CSS gives. Without `sheets_of`, linked style sheets are not opened."""
    sources = document.select("style, link[href]:is([rel~=stylesheet i], :not([rel]))")
    texts = [
        f'@import "{source.attr("href")}";' if source.tag == "link" else source.text
        for source in sources
        if _is_for_screen(source.attr("media") or "") and not source.matches("[rel~=alternate]")
    ]
    sheets = [sheet for text in texts for sheet in sheets_of(text)] if sheets_of else texts
    rules = _rules_for(document, sheets)
    document.remove("style").root.append(Element("style", children=[Text(_DEFAULTS + rules)]))
    for element in document.select("[style]"):
        element.attrs["style"] = _renamed(element.attr("style") or "")
    elements = document.select("*" if rules else "[style], [style] *, [hidden]")
    styles = functools.lru_cache(1000)(cssom.computed_style)
    looks = {element: _look(element, styles) for element in elements}
    if not sheets_of and any(map(_NOT_COMPUTED.search, texts)):  # so any class may part digits
        for element in document.select("[class], [class] > span"):
            if looks.get(element, PLAIN) == PLAIN:
                looks[element] = Look(edge=BETWEEN_NUMBERS)
    controls = document.select("[aria-controls]")
    opened = set(" ".join(control.attr("aria-controls") or "" for control in controls).split())
    for element in [element for element, look in looks.items() if look.role in (HIDDEN, BLANK)]:
        is_folded = element.matches(_FOLDED) or _FOLDED_CLASS.search(element.attr("class") or "")
        if element.matches(":has(> math)"):  # the source of a formula's picture
            looks[element] = Look("", BETWEEN_WORDS)
        elif is_folded or element.attr("id") in opened:
            looks[element] = Look(ASIDE, BETWEEN_WORDS)
    return looks


def _rules_for(document: Any, sheets: list[str]) -> str:
    """The cascade tries each rule on each element, so those for absent names are left out."""
    named = document.select("[class], [id]") if sheets else ()
    names = " ".join(f"{element.attr('class')} {element.attr('id')}" for element in named)
    keys = {"", *names.lower().split()}
    indexes = map(_rules_by_name, sheets)
    needed = (sorted(rule for key in keys for rule in index.get(key, ())) for index in indexes)
    return "".join(text for rules in needed for _, text in rules)


@functools.lru_cache(16)  # the chapters of a book share their sheets
def _rules_by_name(css: str) -> dict[str, list[tuple[int, str]]]:
    """A sheet's rules with their numbers, by a class or id that each needs, or else by ""."""
    css = _ungrouped(re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", css))
    rules = [
        (selector, rule.style.text)
        for rule in cssom.StyleSheet(_renamed(css)).rules
        for selector in re.split(r",(?![^()\[\]]*[)\]])", rule.selector_text)
    ]
    showing = (selector for selector, style in rules if _SHOWS.search(style))
    unfolded = set(map(_name, filter(_STATE.search, showing)))
    by_name = defaultdict(list)
    for number, (selector, style) in enumerate(rules):
        name, (selector, is_pseudo) = _name(selector), _PSEUDO.subn("", selector)
        if is_pseudo:  # what is drawn before or after an element parts it as padding does
            style = "max-height: 1px" if "max-height" in style else ""
        elif name and name in unfolded:  # by a click or the pointer
            style = _HIDES.sub("float: left", style)
        by_name[name].append((number, f"{selector} {{{style}}}"))
    return by_name


def _name(selector: str) -> str:
    """The first class or id of what the selector selects."""
    subject = re.split(r"[\s>+~]", re.sub(r"\(.*\)|\[.*\]", "", selector).strip())[-1]
    name = re.search(r"[.#]((?:[\w-]|\\\W)++)(?!\\)", subject)
    return name[1].replace("\\", "").lower() if name else ""


def _ungrouped(css: str) -> str:
    """turbohtml skips the rules in an @media, even one for any screen."""
    kept, blocks = [], [(False, True)]  # of each open block: if it is a group, and if it applies
    for piece in re.findall(r"[^{}]*[{}]?", css):
        is_group, applies = blocks.pop() if piece.endswith("}") and blocks[1:] else blocks[-1]
        if group := _GROUP.search(piece):
            holds = _is_for_screen(group[2]) if group[1] == "media" else " not " not in group[2]
            blocks.append((True, applies and holds))
        elif piece.endswith("{"):
            blocks.append((is_group := False, applies))
        if applies and not (group or is_group):
            kept.append(piece)
    return "".join(kept)


def _is_for_screen(media: str) -> bool:
    return any(map(_WIDE.fullmatch, media.split(",")))


def _renamed(css: str) -> str:
    return _RENAMED.sub(lambda name: ["unused", *_BORROWED][name.lastindex or 0] + ":", css)


def _look(element: Any, styles: Callable[[Any], Any]) -> Look:
    style = styles(element)
    outer = styles(element.parent) if element.tag != "html" else style
    display, layout = style["display"].lower(), outer["display"].lower()
    if display == "none":
        return Look(HIDDEN)
    if "line-through" in style["box-sizing"].lower():  # borrowed by text-decoration
        return Look(STRUCK, BETWEEN_NUMBERS)
    if _is_invisible(element, style, outer):
        return Look(BLANK, BETWEEN_NUMBERS)
    is_placed = style["float"] != "none" or style["position"].lower() in ("absolute", "fixed")
    is_box = display.startswith("inline-")
    if is_placed or is_box:
        if _INITIAL.fullmatch(element.text) and not _lift(style):
            return PLAIN
        if is_placed:
            return Look(ASIDE, BETWEEN_WORDS)
    is_item = layout.endswith(("flex", "grid", "-box"))
    if not (layout if is_item else display).startswith(("inline", "contents", "ruby")):
        return Look(BLOCK)
    if element.tag in ("div", "p", "li"):
        return Look(INLINE, BETWEEN_WORDS)
    lift, is_resized = _lift(style), style["font-size"] != outer["font-size"]
    is_spaced = is_box or is_item or any(_ems(style[name]) > 0 for name in _SPACES)
    setting = (style["font-size"], lift) if lift or is_resized else None
    # Words are often nudged into line with an icon, and boxes with each other.
    is_far = abs(lift) > (0.1 if is_resized and not is_box else 0.16)
    if abs(lift) >= 1 or (is_far and not re.search(r"[^\W\d]{3}", element.text)):
        return Look("sup" if lift > 0 else "sub", BETWEEN_WORDS * is_spaced, setting)
    return Look("", BETWEEN_WORDS * is_spaced, setting)


def _is_invisible(element: Any, style: Any, outer: Any) -> bool:
    """What an element's children undo, or an animation may, hides nothing."""
    if style["visibility"].lower() in ("hidden", "collapse") and outer["visibility"] == "visible":
        inner = map(cssom.computed_style, element.iter_elements())
        return all(style["visibility"] != "visible" for style in inner)
    sight = "".join(f"{name}:{style[name]};" for name in _SIGHT if style[name] != outer[name])
    is_still = style["z-index"] == style["min-height"] == "auto"  # no transform, no transition
    return is_still and bool(_OUT_OF_SIGHT.search(sight)) and not element.select_one("*")


def _lift(style: Any) -> float:
    """How far above its line an element is set, in ems."""
    lift = _ems(style["vertical-align"])
    if style["position"].lower() == "relative":
        lift += _ems(style["bottom"]) - _ems(style["top"])
    if move := _MOVE.search(style["z-index"]):  # borrowed by transform and the font's features
        lift += _ems(move[2]) if move[2] else -_ems(move[1])
    return lift


@functools.lru_cache(1000)
def _ems(value: str) -> float:
    if length := re.search(r"(-?\d*\.?\d+)([a-z%]*)", value := value.lower()):
        return float(length[1]) * _EMS.get(length[2], 1)
    return _LIFTS.get(value.removeprefix("text-"), 0)
