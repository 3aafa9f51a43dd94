"""Text and questions as SQLite's FTS5 is given them, so that a word is found however it is set."""

import itertools
import re
import unicodedata

import regex

from carc_reader.raised import RAISED_DIGITS
from carc_reader.stop_words import STOP_WORDS
from reader_core.text.tokens import UNSPACED, visible

TOKENIZER = "porter unicode61 remove_diacritics 2"  # which folds case, and cuts English endings

_MOST_WORDS = 64
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]+")
# FTS5 would take a Chinese sentence for one word, and a footnote's mark for part of one.
_APART = regex.compile(rf"[{RAISED_DIGITS}]+|[{UNSPACED}\p{{So}}]|[^\P{{No}}₀-₉]")
# CO₂ is CO2 and 1ˢᵗ is 1st, but 101₂ is not 1012, nor is treatyᵃ one word.
_SET_OFF = regex.compile(r"(?<=\d)(?=[₀-₉])|(?<=[a-z]{2})(?=[\p{Lm}&&\p{dt=Super}])", regex.V1)
_ACCENTS = re.compile(r"[\u0300-\u036f]")
# The letters that Unicode does not take apart.
_PLAIN = str.maketrans(
    dict(zip("øØłŁđĐðÐħĦı", "oOlLdDdDhHi", strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "♯": "#"}
)
_SIGNS = re.compile(r"[+#](?<=[A-Za-z].)(?:(?<=\+)\+|(?![A-Za-z\d]))")  # C++, C++17, F#, A+
_SIGN_NAMES = str.maketrans({"+": "plus", "#": "sharp"})
_DOTTED = re.compile(r"[A-Z](?<![\w.].)\.(?:[A-Z]\b\.?)+")  # U.S.
_ACRONYM = re.compile(r"[A-Z](?<!\w.)[A-Z]{1,5}(?=s?\b)")
_IN_CAPITALS = "0"  # after a word, it makes a term that the word in small letters is not


def searchable(text: str) -> str:
    """The text in plain letters, and then its acronyms again as terms of their own."""
    text = _plain(text)
    return " ".join([text, *(acronym + _IN_CAPITALS for acronym in _ACRONYM.findall(text))])


def terms_of(question: str) -> tuple[list[str], list[str]]:
    """Its telling words, and its pairs of neighbouring ones. The commonest tell nothing, unless
    they are acronyms or there are no others."""
    words = _WORD.findall(_plain(question))
    acronyms = [] if question.isupper() else _ACRONYM.findall(" ".join(words))
    words = [word.lower() for word in words]
    telling = [word for word in words if word not in STOP_WORDS]
    telling += [word.lower() + _IN_CAPITALS for word in acronyms]
    pairs = [" ".join(pair) for pair in itertools.pairwise(words) if STOP_WORDS.isdisjoint(pair)]
    return [*dict.fromkeys(telling or words)][:_MOST_WORDS], [*dict.fromkeys(pairs)][:_MOST_WORDS]


def any_of(*terms: str) -> str:
    """A query. All terms are quoted, so none is taken for syntax."""
    return " OR ".join(f'"{term}"' for term in terms)


def _plain(text: str) -> str:
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda match: _folded(match[0]), _SET_OFF.sub(" ", text))
    text = _DOTTED.sub(lambda match: match[0].replace(".", "") + " ", text)
    return _SIGNS.sub(lambda match: match[0].translate(_SIGN_NAMES) + " ", text)


def _folded(letters: str) -> str:
    letters = _APART.sub(r" \g<0> ", visible(letters).translate(_PLAIN))
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", letters))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)
