"""Raw text as the tokens that CBT's official files have, which are the Penn Treebank's."""

import math
import unicodedata

import numpy as np

from reader_core.text.tokens import token_spans, visible

_CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
_LETTER = r"[^\W_\p{Han}\p{Hiragana}\p{Katakana}]"
_PATTERN = "|".join(
    [
        r"@\w+",
        r"(?:Mrs?|Ms|Dr|St|Rev|Capt|Prof|MRS?|etc)\.",
        r"(?:[A-Za-z]\.){2,}|[A-HJ-Z]\.(?= [A-Z])",  # U.S., and initials
        r"\d+(?:[.,:]\d+)+",
        r"[Cc]an(?=not\b)",
        rf"{_LETTER}+?(?=(?i:n['’]t)\b)",
        rf"(?<=\w){_CLITIC}",
        rf"{_LETTER}+(?:(?:-|(?!{_CLITIC})['’]){_LETTER}+)*",  # to-day, o'clock
        r"-{2,}|\.{3,}|``|''",
        r"[^\s_]",  # underscores mark italics, and are dropped
    ]
)
_SPELLINGS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
_SPELLINGS |= {"“": "``", "”": "''", "‘": "`", "—": "--", "–": "--", "…": "..."}
_QUOTES = {'"': ("``", "''"), "'": ("`", "'")}


def tokenise(text: str, most: float = math.inf) -> tuple[list[str], np.ndarray]:
    """The tokens as CBT spells them, and (tokens, 2) where each lies in the text."""
    spans = token_spans(text, _PATTERN, most)
    return [_spelling(text, start, end) for start, end in spans.tolist()], spans


def _spelling(text: str, start: int, end: int) -> str:
    token = visible(text[start:end])
    if token in _QUOTES:
        before, after = text[start - 1 : start], text[end : end + 1]
        opens = (not before.strip() or before in "([{-—_\"'") and after.strip()
        return _QUOTES[token][0 if opens and after not in ",.;:!?)" else 1]
    if token.startswith(("--", "...")):
        return "--" if token[0] == "-" else "..."
    return _SPELLINGS.get(token) or unicodedata.normalize("NFC", token.replace("’", "'"))
