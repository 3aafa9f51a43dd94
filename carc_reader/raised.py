"""Raised and lowered digits at an answer's edges. `10` is not `10¹¹`, but `Venn¹` is `Venn`.

An exponent and a note's mark look alike, so whatever may be an exponent stays in the answer.
"""

import regex

RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
SHIFTED = RAISED_DIGITS + "⁺⁻⁼⁽⁾ⁿ₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₙ"

_MARKS = rf"[{RAISED_DIGITS}]++(?:(?:, ?|⁻)[{RAISED_DIGITS}]++)*+(?![\w{SHIFTED}])"  # ¹, ⁴⁻⁶
_AFTER_PUNCTUATION = (
    rf"""(?<=[^\s{SHIFTED}][.,;:!?"”’])(?!(?<=\b[a-z]{{1,3}}\.)[²³](?![{RAISED_DIGITS}]))"""  # ft.²
    rf"(?:{_MARKS}|(?:\[\d{{1,3}}\])++|\^[a-z]\b)"
)
# A word may be a unit or a quantity: after a number or a sign, or if it is squared or cubed.
_AFTER_A_WORD = (
    r"(?<=\p{L}{4})(?<!(?:[\d/×*·=+(]|\bper)[ -]?\p{L}{4,30})"
    rf"(?:(?<=\p{{Lu}}\p{{Ll}}{{3,30}})|(?![²³](?![{RAISED_DIGITS},]))){_MARKS}"
)
_OPENING_A_NOTE = rf"(?<![^\n]){_MARKS} "
NOTE_MARK = regex.compile(
    rf"(?=[{RAISED_DIGITS}\[^])(?:{_AFTER_PUNCTUATION}|{_AFTER_A_WORD}|{_OPENING_A_NOTE})"
)

_NUMBER = r"\d++(?:[.,]\d++)*+"
_POWER = regex.compile(
    rf"(?:{_NUMBER} ?[×x·] ?(?=10[{SHIFTED}^]))?"  # 6 × 10²⁴
    rf"(?:{_NUMBER}|[A-Za-z]++|\([^()]*\)|[^\s{SHIFTED}])"
    rf"(?:[{SHIFTED}]++(?:[.·/⁄][{SHIFTED}]++)*+|\^(?:\([^()]*\)|[-−]?\w++(?:\.\d++)?))"
    rf"|[{SHIFTED}]++(?:[/⁄][{SHIFTED}]++|[A-Za-z]++)"  # ¹⁄₂, ¹⁴C
)
_REACH = 60  # characters from an edge


def with_whole_powers(text: str, start: int, end: int) -> tuple[int, int]:
    """The span, out to the ends of the powers that it cuts, and with no note's mark at an edge.
    It is empty if it was only a mark."""
    first, last = max(start - _REACH, 0), end + _REACH
    marks = [mark.span() for mark in NOTE_MARK.finditer(text, first, last)]
    for power in _POWER.finditer(text, first, last):
        is_cut = power.start() < end and start < power.end()
        if is_cut and not any(left < power.end() <= right for left, right in marks):
            start, end = min(start, power.start()), max(end, power.end())
    for left, right in marks:
        if left < end <= right:
            end = left
        if left <= start < right:
            start = right + text.startswith(" ", right)
    return start, max(start, end)
