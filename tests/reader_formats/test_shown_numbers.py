"""Over generated workbooks, slides and PDFs: no shown digit is lost, and no two numbers join."""

import random
import re

import pytest

from tests.documents import at, drawn_pdf, texts_of
from tests.reader_formats.office_files import WRITERS, Cell, deck_of, shape

SEEDS = range(25)
WORDS = "pier", "boat", "opened", "m", "Kelmouth", "Total"
SMALL = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2)


class Page:
    """Makes random text, and remembers the numbers that it shows. No two of them are equal."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.unused = {
            "": self.random.sample(range(100, 3000), 500),
            "small": self.random.sample(range(1, 100), 99),
        }
        self.shown = set()

    def number(self, look=""):
        is_small = look in ("up", "down") and self.unused["small"]
        number = str(self.unused["small" if is_small else ""].pop())
        self.shown |= set() if look == "struck" else {number}
        return number, look

    def runs(self):
        """A word or a number, a number in another look, and then a word or a number."""
        choose = self.random.choice
        first = self.number() if choose("nnw") == "n" else (choose(WORDS) + choose(("", ".")), "")
        second = self.number(choose(("up", "up", "down", "struck")))
        return [first, second, self.number() if choose("nw") == "n" else (f" {choose(WORDS)}", "")]

    def check(self, texts):
        numbers = re.findall("[0-9]+|[⁰¹²³⁴-⁹]+|[₀-₉]+", "\n".join(texts))
        assert {number.translate(SMALL) for number in numbers} == self.shown, texts


@pytest.mark.parametrize("suffix", WRITERS)
def test_workbooks(tmp_path, suffix):
    for page in map(Page, SEEDS):
        choose, rows = page.random.choice, []
        for _ in range(8):
            look, cells = choose(("", "", "bold")), []
            for kind in page.random.choices("rnwme", k=choose((0, 1, 3, 4))):
                if kind == "m":
                    cells += Cell(page.number()[0], look, width=2), None
                elif kind == "r":
                    cells.append(page.runs())
                else:
                    value = int(page.number()[0]) if kind == "n" else choose(WORDS)
                    cells.append(None if kind == "e" else Cell(value, look))
            rows.append(cells)
        page.check(texts_of(tmp_path / f"a.{suffix}", WRITERS[suffix](rows)))


def test_slides(tmp_path):
    roles = None, None, 'type="title"', 'type="dt"', 'type="ftr"', 'idx="1"'
    for page in map(Page, SEEDS):
        shapes = [
            shape(page.runs(), page.random.choices(range(100), k=4), page.random.choice(roles))
            for _ in range(6)
        ]
        page.check(texts_of(tmp_path / "a.pptx", deck_of(shapes)))


def drawn(runs, x, y):
    for text, look in runs:
        size, rise = {"up": (7, 4), "down": (7, -2)}.get(look, (10, 0))
        yield at(x, y + rise, text, size)
        yield f"{x} {y + 3} {6 * len(text)} 0.5 re f\n" if look == "struck" else ""
        x += 0.6 * size * len(text)


def test_pdfs(tmp_path):
    for page in map(Page, SEEDS):
        choose, streams = page.random.choice, []
        for _ in range(choose((1, 3))):
            stream, y = [], 385
            while y > 10:
                if choose("rt") == "r":
                    stream += drawn(page.runs(), 30, y)
                else:  # a row, with each number at the left or the right of its column
                    for x in range(30, 30 + 70 * choose((1, 2, 4)), 70):
                        stream += drawn([page.number()], x + choose((0, 20, 40)), y)
                y -= choose((14, 14, 30, 60))
            streams.append("".join(stream))
        page.check(texts_of(tmp_path / "a.pdf", drawn_pdf(*streams)))
