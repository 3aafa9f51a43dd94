"""The characters that the Symbol and Wingdings fonts show in place of those that a file stores."""

import re

_SYMBOL = {
    0x20: " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
    0xF1: "⟩∫",
}
_WINGDINGS = {0x20: " ", 0x4A: "☺😐☹", 0x6F: "☐", 0x78: "☒", 0xA8: "☐", 0xDF: "←→↑↓", 0xE7: "←→↑↓"}
_WINGDINGS |= {0xFB: "✗✓☒☑"}
_FONTS = {
    name: {first + at: shown for first, run in runs.items() for at, shown in enumerate(run)}
    for name, runs in (("symbol", _SYMBOL), ("wingdings", _WINGDINGS))
}

PRIVATE = re.compile("[\uf020-\uf0ff]")  # where files put the codes of such a font


def in_font(text: str, font: str) -> str:
    """A picture that has no character here becomes a bullet, which most of them are."""
    name = re.sub(r"^\w+\+|mt$|-regular$", "", font.lower())
    if name not in _FONTS:
        return PRIVATE.sub("•", text)
    codes = (ord(sign) & 0xFF if PRIVATE.match(sign) else ord(sign) for sign in text)
    return "".join(_FONTS[name].get(code, "•") if code < 0x100 else chr(code) for code in codes)
