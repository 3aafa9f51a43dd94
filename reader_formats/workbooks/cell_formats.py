"""The text that a spreadsheet shows for a value, by its format code (ECMA-376 part 1, 18.8.31)."""

import datetime
import functools
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_LONG_DATE = "[$-f800]", "[$-x-sysdate]"  # the computer's own, whatever code follows

_TOKEN = re.compile(
    r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+(?:\.0+)?|.',
    re.IGNORECASE | re.DOTALL,
)
_TIME_PART = re.compile(r"[ymdhs].*|\[(h+|m+|s+)\]|am/pm|a/p", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d*\.?\d+)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TESTS |= {"=": operator.eq, "<>": operator.ne}
_DIGITS = "0", "#", "?"
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_HALF_UP = Context(prec=1000, rounding=ROUND_HALF_UP)

Tokens = list[str]


def shown(value: float | str, code: str = "General", from_1904: bool = False) -> str:
    """A date is a number of days. Names are English, and spaces that only align are left out."""
    sections = _sections(code)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        if len(sections) < 4 and "@" not in sections[-1]:
            return value
        pattern = "".join("\0" if token == "@" else _literal(token) for token in sections[-1])
        return pattern.strip().replace("\0", value)
    tokens, signed = _section_for(value, sections)
    try:
        if any(map(_TIME_PART.fullmatch, tokens)):
            text = _time(value, tokens, from_1904)
        else:
            text = _number(Decimal(_general(abs(value))), tokens)
            text = "-" + text.lstrip() if signed and re.search("[1-9]", text) else text
    except (ArithmeticError, ValueError):  # where the sheet shows ####
        text = _general(value)
    return re.sub(" +", " ", text).strip()


@functools.lru_cache(maxsize=1024)
def _sections(code: str) -> list[Tokens]:
    if code.lower().startswith(_LONG_DATE):
        code = "dddd, mmmm d, yyyy"
    sections: list[Tokens] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _section_for(value: float, sections: list[Tokens]) -> tuple[Tokens, bool]:
    """The sections are for positive numbers, negative ones and zero, unless they say otherwise.
    Also whether a minus is wanted, which a section for negative numbers writes itself."""
    sections = [tokens for tokens in sections[:3] if "@" not in tokens] or [["General"]]
    usual = [(">" if len(sections) > 2 else ">=", "0"), ("<", "0")]
    for tokens, default in zip(sections[:-1], usual, strict=False):
        condition = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        test, limit = condition.groups() if condition else default
        if _TESTS[test](value, float(limit)):
            return tokens, value < 0 and not (test in ("<", "<=") and float(limit) <= 0)
    is_for_negatives = len(sections) == 2 and not any(map(_CONDITION.fullmatch, sections[0]))
    return sections[-1], value < 0 and not is_for_negatives


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "[_*":  # a colour or a condition, a gap, a filling
        return " " if token[0] == "_" else ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


def _general(value: float) -> str:
    """All that was typed, of which a narrow column shows less: a long id stays whole."""
    return f"{Decimal(f'{value:.15g}') + 0:f}"


def _number(value: Decimal, tokens: Tokens) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(f"{value:f}" if x.lower() == "general" else _literal(x) for x in tokens)
    value = value.scaleb(2 * tokens.count("%"))
    if "/" in tokens[places[0] : places[-1] + 2]:
        return _fraction(value, tokens)
    for at, token in enumerate(tokens):
        if token.lower() in ("e+", "e-"):
            return _scientific(value, tokens[:at], token, tokens[at + 1 :])
    return _decimal(value, tokens)


def _decimal(value: Decimal, tokens: Tokens) -> str:
    """A comma between digits groups them, and one after them divides by a thousand."""
    shape = "".join(token if token in (*_DIGITS, ",", ".") else "x" for token in tokens)
    commas = sum(map(len, re.findall(r"(?<=[0#?]),+(?![0#?,])", shape)))
    grouped = re.search(r"[0#?],[0#?]", shape)
    tokens = [token for token in tokens if token != ","]
    point = tokens.index(".") if "." in tokens else len(tokens)
    after, decimals = tokens[point:], [token for token in tokens[point:] if token in _DIGITS]
    rounded = _HALF_UP.quantize(value.scaleb(-3 * commas), Decimal(1).scaleb(-len(decimals)))
    whole, _, part = f"{rounded:f}".partition(".")
    digits = iter(part.rstrip("0").ljust("".join(decimals).rfind("0") + 1, "0"))
    tail = "".join(next(digits, "") if token in _DIGITS else _literal(token) for token in after)
    return _whole(int(whole), tokens[:point], bool(grouped)) + tail


def _whole(number: int, tokens: Tokens, grouped: bool = False) -> str:
    """Digits fill their places from the right, and the first place takes all that are left."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    zeros = "".join(tokens[at] for at in places).lstrip("#?")
    digits = list(str(number or "").zfill(len(zeros)))
    for at in range(len(digits) - 4, -1, -3) if grouped else ():
        digits[at] += ","
    texts = [_literal(token) for token in tokens]
    for at in reversed(places):
        texts[at] = digits.pop() if digits else ""
    texts.insert(places[0] if places else len(texts), "".join(digits))
    return "".join(texts)


def _scientific(value: Decimal, mantissa: Tokens, mark: str, exponent: Tokens) -> str:
    point = mantissa.index(".") if "." in mantissa else len(mantissa)
    step = max(sum(token in _DIGITS for token in mantissa[:point]), 1)
    decimals = sum(token in _DIGITS for token in mantissa[point:])
    power = value.adjusted() // step * step if value else 0
    if _HALF_UP.quantize(value.scaleb(-power), Decimal(1).scaleb(-decimals)) >= 10**step:
        power += step
    sign = "-" if power < 0 else mark[1].strip("-")
    return _decimal(value.scaleb(-power), mantissa) + mark[0] + sign + _whole(abs(power), exponent)


def _fraction(value: Decimal, tokens: Tokens) -> str:
    """As in `# ?/?`, `?/??` or `# ?/8`."""
    shape = "".join(token if token in "#?/0123456789" else "x" for token in tokens)
    if not (bar := re.search(r"[0#?]+/([1-9]\d*|[0#?]+)", shape)):
        return _decimal(value, tokens)
    before, after = tokens[: bar.start()], "".join(map(_literal, tokens[bar.end() :]))
    if bar[1][0] in _DIGITS:
        top, bottom = Fraction(value).limit_denominator(10 ** len(bar[1]) - 1).as_integer_ratio()
    else:
        bottom = int(bar[1])
        top = int(_HALF_UP.to_integral_value(value * bottom))
    if not any(token in _DIGITS for token in before):
        return f"{_whole(0, before)}{top}/{bottom}{after}"
    whole, top = divmod(top, bottom)
    part = f"{top}/{bottom}" if top else "" if whole else "0"
    return _whole(whole, ["#" if token == "0" else token for token in before]) + part + after


def _time(days: float, tokens: Tokens, from_1904: bool) -> str:
    if days < 0:
        raise ValueError("there is no such date")
    parts = {at: token.lower() for at, token in enumerate(tokens) if _TIME_PART.fullmatch(token)}
    decimals = max(len(part.partition(".")[2]) for part in parts.values())
    seconds = _HALF_UP.quantize(Decimal(f"{days * 86_400:.4f}"), Decimal(1).scaleb(-decimals))
    shift = 1462 if from_1904 else days < 60  # spreadsheets count a 29 February 1900
    moment = datetime.datetime(1899, 12, 30) + datetime.timedelta(shift, int(seconds))
    has_noon = not {"am/pm", "a/p"}.isdisjoint(parts.values())
    hour = (moment.hour - 1) % 12 + 1 if has_noon else moment.hour
    units = ["", *(part.lstrip("[")[0] for part in parts.values()), ""]
    texts = [_literal(token) for token in tokens]
    for order, (at, part) in enumerate(parts.items()):
        unit, width = units[order + 1], len(part.strip("[]").partition(".")[0])
        is_minute = unit == "m" and (units[order] == "h" or units[order + 2] == "s")
        if part.startswith("["):  # time gone by, which does not start again at 24 or 60
            texts[at] = str(int(seconds) // _SECONDS[unit]).zfill(width)
        elif unit == "a":
            texts[at] = tokens[at].split("/")[moment.hour >= 12]
        elif unit == "y":
            texts[at] = str(moment.year)[-2 if width < 3 else 0 :]
        elif unit in "md" and width > 2:
            name = moment.strftime("%B" if unit == "m" else "%A")
            texts[at] = name[0] if part == "mmmmm" else name[:3] if width == 3 else name
        else:
            month = moment.minute if is_minute else moment.month
            number = {"m": month, "d": moment.day, "h": hour, "s": moment.second}[unit]
            texts[at] = str(number).zfill(min(width, 2))
            texts[at] += f"{seconds % 1:f}"[1:] if "." in part else ""
    return "".join(texts)
