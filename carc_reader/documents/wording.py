"""What the look of an answer tells: where it must end, and when it can't be the one wanted."""

import re

from carc_reader.documents.passages import PARAGRAPH_BREAK, SECTION_NUMBER, Passage
from carc_reader.documents.terms import terms_of
from carc_reader.labels import labelled_cells
from carc_reader.raised import SHIFTED, with_whole_powers

# Cut short, these say something else: H₂O, 1½, 1/2, 10:30, $32.8B, C++.
_WHOLE = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9₀-₉¼-¾⅐-⅞]|(?<=\d)[.,/⁄:]\d)*(?:\+\+|#(?!\w))?")
_STEM = 5  # letters, so that "arrive" names the column "Arrives"
_PAGE = r"(?:\d{1,3}|[ivx]{1,6})"
_NUMBERING = re.compile(
    rf"^[-–—(\[ ]*(?:{_PAGE}|{SECTION_NUMBER})[-–—)\] ]*$"
    r"|(?:^|(?<=[|·•–—-] ))(?i:page) \d+(?: ?(?:of|/) ?\d+)?(?=$| [|·•–—-] )|^\d+ of \d+$"
    rf"|^{SECTION_NUMBER}(?= [\"“‘(]?(?:[A-Z][a-z]|[A-Z]{{3}}|[AI] ))"
    r"|^(?:\d{1,3}[.)]|\(\w{1,4}\))(?= )"
    rf"|(?:\. ?){{4}} ?(?:\| )?{_PAGE}$"  # in a table of contents
)
_HEADING_NUMBER = re.compile(
    rf"(?:(?i:chapter|section|part) )?(?:{SECTION_NUMBER}|\d{{1,2}})(?= |$)"
)

_ASKS_FOR_A_NUMBER = re.compile(
    r"\bhow (?:many|much|long|often|old|far|fast|big|large|soon|quickly"
    r"|high|tall|wide|deep|heavy)\b"
    r"|\b(?:what|which)(?:['’]s| is| was)?(?: the)?(?: \w+)? "
    r"(?:year|number|percent\w*|share|date|version|size|rate|price|cost|deadline|limit)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"[\d¼-¾⅐-⅞]|\b(?:an? (?:second|minute|hour|day|week|month|year)|zero|one|two|three|four|five"
    r"|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|(?:hundred|thousand|\w+illion|dozen|third|quarter)s?|half|once|twice"
    r"|decades?|century|centuries|daily|weekly|monthly|yearly|annually)\b",
    re.IGNORECASE,
)


def has_words(answer: str) -> bool:
    """Or numbers. A raised one alone is a note's."""
    return any(letter.isalnum() and letter not in SHIFTED for letter in answer)


def widened(text: str, start: int, end: int) -> tuple[int, int]:
    """The span, out to the ends of the words, numbers and powers that it cuts."""
    for match in _WHOLE.finditer(text, text.rfind(" ", 0, start) + 1):
        if match.start() >= end:
            break
        if match.end() > start:
            start, end = min(start, match.start()), max(end, match.end())
    return with_whole_powers(text, start, end)


def is_numbering(passage: Passage, start: int, end: int) -> bool:
    """Whether the span is only the number of a page, a section or an item of a list."""
    before, _, lead = passage.text[:start].rpartition(PARAGRAPH_BREAK)
    first = start - len(lead)
    paragraph = passage.text[first:].partition(PARAGRAPH_BREAK)[0]
    if before.endswith((":", "?")) and " " not in paragraph:  # a form's value
        return False
    numberings = [*_NUMBERING.finditer(paragraph)]
    if first in passage.headings and (number := _HEADING_NUMBER.match(paragraph)):
        numberings.append(number)
    return any(x.start() <= start - first and end - first <= x.end() for x in numberings)


def is_unfitting(question: str, answer: str, sentence: str) -> bool:
    """Whether it has no number where one is asked for, or stands in a question itself."""
    lacks_number = _ASKS_FOR_A_NUMBER.search(question) and not _NUMBER.search(answer)
    return bool(lacks_number) or sentence.endswith("?")


def is_in_another_column(question: str, text: str, start: int) -> bool:
    """Whether the question asks for a cell of this row by its label, and not for the answer's.
    A cell whose value the question gives is not asked for."""
    if not (cells := list(labelled_cells(text, start))):
        return False
    mentioned = _stems(question)
    asked = [
        range(first, last)
        for label, (first, last) in cells
        if set() < _stems(label) <= mentioned and mentioned.isdisjoint(_stems(text[first:last]))
    ]
    return bool(asked) and not any(start in value for value in asked)


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in terms_of(text.lower())[0]}
