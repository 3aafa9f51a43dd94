"""In one line, what a page shows by position: raised and lowered text, formulas, numerals."""

import itertools
import re
from collections.abc import Iterable
from operator import itemgetter

_PLAIN = "0123456789+-−–=()n"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ème")
_STANDS_APART = re.compile(r"TM|SM|[^\w+−–=()-]*|\[.*\]")  # wherever it is set
_NUMBERS = re.compile(f"[{re.escape(_PLAIN)}, *∗†‡]+")
_UNDER_A_BAR = re.compile(r"⁄|/(?:\d|$)")
_ENDS_IN_NUMBER, _OPENS_WITH_NUMBER = re.compile(r"\d[.,]?$"), re.compile(r"[.,]?\d")
_SIMPLE = re.compile(r"[−-]?[\w.]*|\([^()]*\)")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}

LONGEST_SHIFT = 24  # characters; more than that is small print, and no exponent or mark


def spelled(runs: Iterable[tuple[str, float]]) -> str:
    """A line from its runs. Each is its text, and its shift as `shifted` takes it."""
    groups = itertools.groupby(runs, itemgetter(1))
    pieces, line = [("".join(text for text, _ in group), shift) for shift, group in groups], ""
    for at, (text, shift) in enumerate(pieces, start=1):
        line += shifted(text, shift, line, pieces[at][0] if at < len(pieces) else "")
    return line


def shifted(text: str, shift: float, before: str, after: str) -> str:
    """Text in a form that stays apart from the text `before` and `after` it.
    `shift` is positive if it is raised, and negative if it is lowered."""
    if not shift or not (core := text.strip()):
        return text
    if len(core) > LONGEST_SHIFT:
        return f" {text} "
    left, _, right = text.partition(core)
    write = _raised if shift > 0 else _lowered
    return left + write(" ".join(core.split()), before[-60:] + left, right + after) + right


def _raised(text: str, before: str, after: str) -> str:
    """An exponent and a note's mark look alike, so both stay: `10⁶`, `1931²`, `2^k`."""
    if text.isdigit() and _UNDER_A_BAR.match(after) and not before[-1:].isalpha():
        return f" {text}" if _ENDS_IN_NUMBER.search(before) else text
    is_ordinal = _ORDINAL.fullmatch(text) and before[-1:].isdigit()
    shown = text if is_ordinal or _STANDS_APART.fullmatch(text) else _power(text)
    if not before.strip():  # the mark that opens a note
        return f"{shown.removeprefix('^')} "
    is_level = shown == text or shown[0] == "^"
    runs_on = text[-1:].isalnum() and (_OPENS_WITH_NUMBER.match(after) or after[:1].isalpha())
    return f"{shown} " if is_level and runs_on else shown


def _lowered(text: str, before: str, after: str = "") -> str:
    """People type CO2 when they search, but a number must not gain a digit."""
    is_plain = before[-1:].isalpha() or before.endswith(("/", "⁄", ")"))
    if is_plain and not _OPENS_WITH_NUMBER.match(after):
        return text
    return text.translate(_LOWERED) if re.search(r"\d", text) or text == "n" else text


def formula(tag: str, parts: list[str]) -> str:
    """An element of MathML or of Office's equations, from the text of its children."""
    match tag, parts:
        case "mfrac" | "f", [above, below]:
            return f" {_grouped(above)}/{_grouped(below)}"  # the space keeps 1 1/2 from 11/2
        case "msup" | "sSup", [base, power]:
            return base + _power(power)
        case "msub" | "sSub", [base, index]:
            return base + _lowered(index, base)
        case "msubsup" | "sSubSup", [base, index, power]:
            return base + _lowered(index, base) + _power(power)
        case ("mroot", [base, degree]) | ("rad", [degree, base]):
            return f" {_power(degree)}√{_grouped(base)}"
        case "msqrt", _:
            return f"√{_grouped(formula('mrow', parts))}"
        case "mfenced", _:
            return f"({', '.join(parts)})"
        case "mtr" | "mtable" | "mr" | "m" | "eqArr" | "munderover" | "nary" | "func", _:
            return " ".join(parts)
    pairs = itertools.pairwise(["", *filter(None, parts)])
    return "".join(" " * (last[-1:].isdigit() and part[0].isdigit()) + part for last, part in pairs)


def numeral(number: int, style: str) -> str:
    """A list's number. The style is how it shows 1: "1", "01", "a", "A", "i" or "I"."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return f"{number:02}" if style == "01" else str(number)
    if style in "aA":
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    text = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text.upper() if style == "I" else text


def _power(text: str) -> str:
    text = text.strip()
    is_simple = not text or _NUMBERS.fullmatch(text)
    return text.translate(_RAISED) if is_simple else f"^{_grouped(text)}"


def _grouped(text: str) -> str:
    return text.strip() if _SIMPLE.fullmatch(text.strip()) else f"({text.strip()})"
