"""In one line, what a page shows by position: raised and lowered text, formulas, numerals."""

import re

_PLAIN = "0123456789+-−–=()n"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ")
_SUFFIX = re.compile(r"st|nd|rd|th|e|er|re|ème|TM|SM|[®©™°′'’,.\s]*")
_MARKS = re.compile(r"(?:\d{1,3}|[a-z]|[*∗†‡§¶]+)(?:[,–-] ?(?:\d{1,3}|[a-z]|[*∗†‡§¶]+))*[,)*∗†]?")
_NO_BASE = re.compile(r"""(?:[.,;:!?"'”’%]|\d{4}|\d,\d{3}|[^\W\d]{3}[)\]]?)$""")
_LONG_BASE = re.compile(
    r"\b(?:sin|cos|tan|log|sec|chi|inch|f(?:oo|ee)t|yard|mile|\w*met(?:re|er))s?$"
)
_SIMPLE = re.compile(r"[−-]?[\w.]*|\([^()]*\)")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}

LONGEST_SHIFT = 24  # characters; more than that is small print, and no exponent or mark


def raised(text: str, before: str, after: str) -> str:
    """An exponent stays raised. A note's mark goes, or it would change its number or sentence."""
    if after.startswith(("/", "⁄")) and text.isdigit():  # a fraction
        return f" {text}" if before[-1:].isdigit() else text
    if _SUFFIX.fullmatch(text) and (before[-1:].isdigit() or not text.islower()):
        return text
    if not before.strip():  # the note itself
        return f"{text.translate(_RAISED)} "
    follows_prose = _NO_BASE.search(before.rstrip()) and not _LONG_BASE.search(before)
    is_isotope = before.endswith(" ") and after[:1].isupper()
    is_no_power = not re.search(r"[^\W1]", text)
    if text[0] == "[" or (
        _MARKS.fullmatch(text) and (follows_prose or is_no_power) and not is_isotope
    ):
        return " " if after[:1].isalnum() else ""
    return _power(text)


def lowered(text: str, before: str) -> str:
    """People type CO2 when they search, but a number must not gain a digit."""
    return text.translate(_LOWERED) if before[-1:].isdigit() else text


def formula(tag: str, parts: list[str]) -> str:
    """An element of MathML or of Office's equations, from the text of its children."""
    match tag, parts:
        case "mfrac" | "f", [above, below]:
            return f" {_grouped(above)}/{_grouped(below)}"  # the space keeps 1 1/2 from 11/2
        case "msup" | "sSup", [base, power]:
            return base + _power(power)
        case "msub" | "sSub", [base, index]:
            return base + lowered(index, base)
        case "msubsup" | "sSubSup", [base, index, power]:
            return base + lowered(index, base) + _power(power)
        case ("mroot", [base, degree]) | ("rad", [degree, base]):
            return f"{_power(degree)}√{_grouped(base)}"
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))}"
        case "mfenced", _:
            return f"({', '.join(parts)})"
        case "mtr" | "mtable" | "mr" | "m" | "eqArr" | "munderover" | "nary" | "func", _:
            return " ".join(parts)
    return "".join(parts)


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
    return text.translate(_RAISED) if set(text) <= set(_PLAIN) else f"^{_grouped(text)}"


def _grouped(text: str) -> str:
    return text.strip() if _SIMPLE.fullmatch(text.strip()) else f"({text.strip()})"
