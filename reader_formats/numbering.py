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
        self._lists = {entry.get("numId"): entry for entry in root.findall("num")}
        kinds = root.findall("abstractNum")
        named = {value(kind, "styleLink"): kind for kind in kinds if value(kind, "styleLink")}
        self._kinds = {
            kind.get("abstractNumId"): named.get(value(kind, "numStyleLink"), kind)
            for kind in kinds
        }
        self._counts = defaultdict[Element, dict[int, int]](dict)  # lists of a kind share them
        self._begun: set[tuple[str, int]] = set()

    def next(self, name: str, depth: int) -> str:
        """The label of a list's next item. A bullet has none."""
        entry = self._lists.get(name)
        if entry is None or (kind := self._kinds.get(value(entry, "abstractNumId"))) is None:
            return ""
        levels = {int(lvl.get("ilvl", 0)): lvl for lvl in (*kind.iter("lvl"), *entry.iter("lvl"))}
        counts = self._counts[kind]

        def start(at: int) -> int:
            override = value(entry, f"lvlOverride[@ilvl='{at}']/startOverride")
            return int(override or value(levels.get(at), "start") or 0)

        def shown(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            style = _STYLES.get(value(levels.get(at), "numFmt"), "1")
            is_legal = levels[depth].find("isLgl") is not None
            number = counts.setdefault(at, start(at))
            return numeral(number, "1" if is_legal else style) if style else ""

        restarts = entry.find(f"lvlOverride[@ilvl='{depth}']/startOverride") is not None
        is_first = depth not in counts or (restarts and (name, depth) not in self._begun)
        counts[depth] = start(depth) if is_first else counts[depth] + 1
        self._begun.add((name, depth))
        for deeper in list(counts):
            if deeper > depth and value(levels.get(deeper), "lvlRestart") != "0":
                del counts[deeper]
        if value(levels.get(depth), "numFmt") == "bullet":
            return ""
        return re.sub(r"%([1-9])", shown, value(levels.get(depth), "lvlText"))
