"""One table, as LaTeX that any document can `\\input`. It needs no package."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from experiments.reports.writing import Figure, Row, columns_of
from reader_core.files.writing import write_text

_SPELLED = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",  # or the \\ before it would take it for an argument
    "*": "{*}",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
}
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
        tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega""".split(),  # noqa: SIM905
        strict=True,
    )
)
# What pdfLaTeX reads beyond ASCII, in its default fonts
_READ_AS_IS = re.compile(r"(?![ÐðÞþ])[ -~À-ÿ–—‘’“”…°±·µ→←ČčĆćŁłŃńŐőŘřŚśŠšŽžŒœĞğŞş]")
_SIZES = {  # from so many columns, so that a table fits an article's width
    10: r"\scriptsize\setlength{\tabcolsep}{1.8pt}",
    6: r"\footnotesize\setlength{\tabcolsep}{3pt}",
    0: "",
}


def write(groups: Sequence[Sequence[Row]], caption: str, label: str, path: Path) -> None:
    """A rule parts the `groups`. Where there are differences, only they show their intervals."""
    rows = [row for group in groups for row in group]
    columns = columns_of(rows)
    with_intervals = [name for name in columns if name.startswith("Δ")] or columns
    numeric = {name for row in rows for name, value in row.items() if isinstance(value, Figure)}
    body = [_line([_heading(name, name in numeric) for name in columns])]
    for group in filter(None, groups):
        body.append(r"\midrule")
        for row in group:
            body.append(
                _line([_cell(row.get(name, ""), name in with_intervals) for name in columns])
            )
    lines = [
        r"\begin{table}",
        "% With \\usepackage{booktabs}, the rules are that package's.",
        *(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")),
        r"\centering" + next(size for fewest, size in _SIZES.items() if len(columns) >= fewest),
        rf"\begin{{tabular}}{{{''.join('c' if name in numeric else 'l' for name in columns)}}}",
        r"\toprule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{as_text(f'{caption} ± is half the width of a 95% bootstrap interval.')}}}",
        rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', label)}}}",
        r"\end{table}",
    ]
    write_text(path, "\n".join(lines) + "\n")


def as_text(text: str) -> str:
    """So that LaTeX prints a user's text, and runs none of it."""
    letters = map(_character, unicodedata.normalize("NFC", " ".join(text.split())))
    return re.sub(r"([-',])(?=\1)", r"\1{}", "".join(letters))  # "--" would become a dash


def _character(character: str) -> str:
    if character in _SPELLED:
        return _SPELLED[character]
    if character in _GREEK:
        return f"$\\{_GREEK[character]}$"
    if _READ_AS_IS.match(character):
        return character
    code = f"(U+{ord(character):04X})"
    # XeLaTeX and LuaLaTeX take any character, and pdfLaTeX would stop at this one.
    either = rf"\ifdefined\Umathcode {character}\else {code}\fi{{}}"
    return either if character.isprintable() else code


def _heading(name: str, is_numeric: bool) -> str:
    """Two words stand one above the other, since they are wider than their figures."""
    words = as_text(name).split()
    stacked = is_numeric and len(words) > 1 and not name.startswith("Δ")
    return rf"\shortstack{{{words[0]}\\{' '.join(words[1:])}}}" if stacked else " ".join(words)


def _cell(value: str | Figure, with_interval: bool) -> str:
    if not isinstance(value, Figure):
        return as_text(value)
    mean, low, high = value.numbers()
    spread = format((high - low) / 2, value.style.lstrip("+"))
    shows = with_interval and not value.estimate.is_bare
    return f"${mean:{value.style}}" + (rf"_{{\pm {spread}}}$" if shows else "$")


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
