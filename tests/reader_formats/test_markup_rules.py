"""Over generated pages: every number that is shown is in the text, and no two become one.

A page is a random row of pieces, with nothing between them. Each piece shows its numbers apart
from each other, and from the plain numbers before and after it.
"""

import itertools
import random
import re
import unicodedata

import pytest

from tests.documents import book_parts, run_of, texts_of, word_of, zip_of

PAGES, PIECES = 25, 12
SHOWN = "@"  # in a piece, a new number; 999 is one that is not shown
NUMBER = re.compile("[0-9]+|[⁰¹²³⁴-⁹]+|[₀-₉]+")

CSS = """.up { vertical-align: super } .down { vertical-align: -0.4em }
.moved { position: relative; top: -0.33em; font-size: 58% }
.top { vertical-align: top; font-size: 9px }
.slid { display: inline-block; transform: translateY(-40%) } .font { font-feature-settings: "sups" }
.block { display: block } .box { display: inline-block } .cell { display: table-cell }
.flex { display: flex } .row { display: inline-flex } @media screen { .grid { display: grid } }
.note { float: right } .placed { position: absolute } .padded { padding: 0 1em }
.comma::before, .comma::after { content: ", " } .struck { text-decoration: line-through }
.gone { display: none !important } span.gone { display: inline } .blank { visibility: hidden }"""
INLINE = [
    *("<sup>@</sup>", "<sub>@</sub>", "<sup>@<sup>@</sup></sup>", "<sup>@,@</sup>", "<br/>"),
    *("<sup>[@]</sup>", '<sup><a href="#n">@</a></sup>', '<a href="#n">[@]</a>', "<sup>@.@a</sup>"),
    *("<sup>@</sup>/<sub>@</sub>", "<sup>@</sup>/", "x<sub>@</sub>", "<small>@</small>"),
    *("<s>999</s>", '<img src="a.png"/>', "<button>@</button>", '<input value="@"/>'),
    *(
        "<sup>@, @, @, @, @, @, @, @</sup>",
        "<ruby> <rt>@</rt></ruby>",
        '<b style="float:left">@</b>',
    ),
    "<math><mfrac><mn>@</mn><mn>@</mn></mfrac><msqrt><mn>@</mn></msqrt><mn>@</mn></math>",
]
HTML = [
    *INLINE,
    *(f'<span class="{name}">@</span>' for name in ("up", "down", "moved", "top", "slid", "font")),
    *(f'<span class="{name}">@</span>' for name in ("block", "box", "cell", "note", "placed")),
    *(f'<span class="{name}">@</span>' for name in ("padded", "comma")),
    *(f'<span class="{name}"><b>@</b>@<i>@</i></span>' for name in ("flex", "row", "grid")),
    *(f'<span class="{name}">999</span>' for name in ("struck", "blank")),
    *(' <span class="gone">999</span>', "<p>@</p>", "<ul><li>@</li><li>@</li></ul>", "<hr/>"),
    *("<pre>@<sup>@</sup><div>@</div>@</pre>", "<dl><dt>@</dt><dd>@</dd></dl>"),
    "<table><tr><td>@</td><td>@</td></tr><tr><td>@</td><td>@</td></tr></table>",
    "<svg><text><tspan x='0'>@</tspan><tspan x='0'>@</tspan></text></svg>",
]
XHTML = [*HTML, " <![CDATA[@ <b> @]]> ", '<i epub:type="pagebreak x">999</i>', " <script/>"]
PLAIN = [" ", "\n", "\n\n", "\t", "\r\n- ", "\f", " | ", "\n\n@  @\n@  @\n@  @\n\n", "-\n"]
MARKDOWN = [
    *INLINE,
    *("\n", "  \n", "\n\n", "\n\n# @\n", "\n\n- @\n- @\n\n", "\n\n> @\n\n", "\n\n```\n@\n```\n"),
    *("\n\n| @ | @ |\n|-|-|\n| @ | @ |\n\n", " ~~999~~ ", " <!-- 999 --> ", " ![999](a.png) "),
    *(" <script name> ", "\n\n<style> ", " <title> ", " <select> ", " <your name> ", "\n\n<?php "),
]
BREAK, CELL = "</p><p>", f"<tc><p><pPr><rPr><vanish/></rPr></pPr>{run_of('@')}</p></tc>"
WORD = [
    *(run_of("@", f'<vertAlign val="{shift}"/>') for shift in ("superscript", "subscript")),
    *(run_of("@", f'<position val="{lift}"/>') for lift in (8, 2, -6, "4pt")),
    *(f"<r><{tag}/></r>" for tag in ("tab", "br", "cr", "drawing")),
    *(run_of(999, "<strike/>"), run_of(" ") + run_of(999, "<vanish/>"), BREAK),
    f"<r><pict><txbxContent><p>{run_of('@')}</p></txbxContent></pict></r>",
    f"<oMath><f><num>{run_of('@')}</num><den>{run_of('@')}</den></f>{run_of('@')}</oMath>",
    f"</p><tbl><tr>{CELL}{CELL}</tr></tbl><p>",
]


def chapter(body):
    return f'<html><head><link rel="stylesheet" href="a.css"/></head><body>{body}</body></html>'


FORMATS = {  # the pieces, a plain number, and the file of a body
    ".txt": (PLAIN, "@", str),
    ".md": (MARKDOWN, "@", str),
    ".html": (HTML, "@", lambda body: f"<style>{CSS}</style>{body}"),
    ".xhtml": (XHTML, "@", lambda body: f"<style><![CDATA[{CSS}]]></style>{body}"),
    ".epub": (XHTML, "@", lambda body: zip_of(book_parts([chapter(body)]) | {"a.css": CSS})),
    ".docx": (WORD, run_of("@"), lambda body: word_of(f"<p>{body}</p>")),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_number_is_lost_or_joined(tmp_path, suffix):
    pieces, plain, file_of = FORMATS[suffix]
    generator = random.Random(0)
    for _ in range(PAGES):
        template = plain.join(["", *generator.choices(pieces, k=PIECES), ""])
        numbers = [str(n) for n in generator.sample(range(1, 900), template.count(SHOWN))]
        pairs = itertools.zip_longest(template.split(SHOWN), numbers, fillvalue="")
        body = "".join(itertools.chain(*pairs))
        text = "\n".join(texts_of(tmp_path / f"page{suffix}", file_of(body)))
        read = {unicodedata.normalize("NFKC", number) for number in NUMBER.findall(text)}
        assert read == set(numbers), f"{body}\nis read as\n{text}"
