"""The numbers of a Word file's clauses, which it does not store but counts as it shows them."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from reader_formats.archive import value
from reader_formats.notation import numeral

_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_STYLES |= {"decimalZero": "01", "none": ""}


class Numbering:
    def __init__(self, root: Element) -> None:
        self._lists = {each.get("numId"): each for each in root.findall("num")}
        kinds = root.findall("abstractNum")
        named = {value(each, "styleLink"): each for each in kinds if value(each, "styleLink")}
        self._kinds = {
            x.get("abstractNumId"): named.get(value(x, "numStyleLink"), x) for x in kinds
        }
        self._counts = defaultdict[Element, dict[int, int]](dict)  # lists of a kind share them
        self._begun: set[tuple[str, int]] = set()

    def next(self, name: str, depth: int) -> str:
        """The label of a list's next item. A bullet has none."""
        own = self._lists.get(name)
        if own is None or (kind := self._kinds.get(value(own, "abstractNumId"))) is None:
            return ""
        levels = {int(x.get("ilvl", 0)): x for x in (*kind.iter("lvl"), *own.iter("lvl"))}
        counts = self._counts[kind]

        def start(at: int) -> int:
            override = value(own, f"lvlOverride[@ilvl='{at}']/startOverride")
            return int(override or value(levels.get(at), "start") or 0)

        def shown(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            style = _STYLES.get(value(levels.get(at), "numFmt"), "1")
            is_legal = levels[depth].find("isLgl") is not None
            number = counts.setdefault(at, start(at))
            return numeral(number, "1" if is_legal else style) if style else ""

        restarts = own.find(f"lvlOverride[@ilvl='{depth}']/startOverride") is not None
        is_first = depth not in counts or (restarts and (name, depth) not in self._begun)
        counts[depth] = start(depth) if is_first else counts[depth] + 1
        self._begun.add((name, depth))
        for deeper in [
            at for at in counts if at > depth and value(levels.get(at), "lvlRestart") != "0"
        ]:
            del counts[deeper]
        if value(levels.get(depth), "numFmt") == "bullet":
            return ""
        return re.sub(r"%([1-9])", shown, value(levels.get(depth), "lvlText"))
