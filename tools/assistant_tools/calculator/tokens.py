"""Splits an expression into tokens, whichever way people and models spell it."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from assistant_core import ToolError
from assistant_tools.calculator.functions import FUNCTIONS, OF_ONE, SPELLINGS
from assistant_tools.calculator.number import check_size

LONGEST = 10_000
SCALES = {"百": 2, "千": 3, "万": 4, "亿": 8, "k": 3, "m": 6, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
CURRENCIES = (  # amounts in one of them are plain numbers
    r"\$|(?<![a-z])(?:dollars?|usd)\b|美元",
    r"€|(?<![a-z])(?:euros?|eur)\b|欧元",
    r"£|(?<![a-z])gbp\b|英镑",
    r"¥|(?<![a-z])(?:yuan|cny|rmb)\b|人民币|(?<![美欧日港])元",
)
OTHER_WORDS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(?:math|numpy|np|statistics)\.|^\s*(?:=|what is\b|calculate\b|convert\b|计算)": "",
    r"(?:(?:是|等于)?多少)?[\s=?]{0,9}$|\b(?:ndigits|base)\s*=": "",
    r"\|([^|]+)\|": r" abs(\1)",
    r"(?<=\d)' ?(\d+)(?:\"|'')?": r" ft \1 inch ",
    r"(?<![\d./])(\d+) (\d+/\d+)": r"(\1+\2)",
    r"(?<![\d.])([\d.]+)的平方根": r" sqrt(\1)",
    r"^(?:the )?(sum|product|average|mean|median|max|min|gcd|lcm)(?:imum)? of ([^(\[].*)": (
        lambda found: f"{found[1]}([{re.sub(r',? and ', ', ', found[2])}])"
    ),
    r"(?<=\d)。(?=\d)": ".",
    r"[【{]": "(",
    r"[】}]": ")",
    r"π": " pi ",
    r"√|根号|\bsquare root of\b": " sqrt ",
    r"\*\*|\bto the power of\b": "^",
    r"\bto the (\d+)(?:st|nd|rd|th)(?: power)?|的(\d+)次[方幂]": r"^\1\2",
    r"(?<=[\d)]) ?factorial\b(?! ?\()|的阶乘": "!",
    r"\bfactorial of\b": "factorial",
    r"\bsquared\b|的平方(?!根)": "^2",
    r"\bcubed\b|的立方(?!根)": "^3",
    r"[×·⋅∗✕]|\btimes\b|\bmultiplied by\b|乘以?|(?<=[\d)])\s*(?<!\b0)x(?=\s*[\d(])": "*",
    r"[÷∕⁄]|\bdivided by\b|\bper\b|除以|每": "/",
    r"\bplus\b|加上?(?!仑)": "+",
    r"[−–—]|\bminus\b|减去?": "-",
    r"\bpercent\b": "%",
    r"百分之([\d.]+)": r"\1%",
    r"的(?=[\d.]+%)": "*",
    r"->|→|\b(?:into|as)\b|(?:换算|转换|换|转)[成为]|(?:等于|是)多少": " to ",
    r"(?:°|\bdeg(?:rees?)?)\s*(c|f|celsius|fahrenheit)\b": r" °\1",
    r"\b(?:square|sq)\.? (\w+)": r"\1^2",
    r"\bcubic (\w+)": r"\1^3",
    r"\b(fl|fluid|nautical|light|metric|imperial|short|long|troy)[ -](?=[a-z])": r"\1_",
}
_DECIMAL = r"(?>(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_SCALE = r"(?:[百千](?![克米瓦卡焦帕])|[万亿]|(?-i:[kM])\b|\s*(?:thousand|million|billion|trillion)\b)"
_PLAIN = re.compile(rf"({_DECIMAL})([^\d.]*)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?!\d)")
_TOKEN = re.compile(
    rf"(?P<number>0x[\da-f]+|0b[01]+|0o[0-7]+|(?:{_DECIMAL}{_SCALE}++){{1,9}}+(?![\d.])|{_DECIMAL})"
    r"|(?P<name>°[a-z]*|log(?:10|2)\b|atan2|[a-zµμΩ_]+|[\u4e00-\u9fff]+)"
    r"|(?P<sign>//|[<>=!]=|[-+*/^%!()\[\],<>])",
    re.IGNORECASE,
)


class Token(NamedTuple):
    kind: Literal["number", "name", "sign", "end"]
    text: str
    value: Fraction = Fraction(0)


def tokenize(expression: str) -> list[Token]:
    if len(expression) > LONGEST:
        raise ToolError(f"The expression is too large: over {LONGEST:,} characters. Work it out in parts.")
    text = _without_thousands_commas(_respelled(expression))
    tokens, at = [], 0
    while at < len(text):
        if text[at] == " ":
            at += 1
            continue
        if not (found := _TOKEN.match(text, at)):
            advice = " It solves no equations: give only the side to work out." if text[at] == "=" else ""
            raise ToolError(f"The calculator cannot read {text[at : at + 20]!r}.{advice}")
        if found["number"]:
            tokens.append(Token("number", found[0], _value(found[0].lower())))
        elif found["name"]:
            word = found[0].lower()
            tokens.append(Token("name", SPELLINGS.get(word, word if word in FUNCTIONS else found[0])))
        else:
            tokens.append(Token("sign", found[0]))
        at = found.end()
    return [*tokens, Token("end", "")]


def _respelled(text: str) -> str:
    # These two come first, since normalising would turn 2² into 22 and 1½ into 11⁄2.
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+", lambda found: f"^{found[0]}", text)
    text = re.sub(r"(?<!\d)(?:(\d+) ?)?([¼-¾⅐-⅞])", lambda m: f"({m[1]}+{m[2]})" if m[1] else f"({m[2]})", text)
    text = " ".join(unicodedata.normalize("NFKC", text.replace("º", "°")).split())
    currencies = [pattern for pattern in CURRENCIES if re.search(pattern, text, re.IGNORECASE)]
    if len(currencies) > 1 or any(re.search(rf"(?i)\b(to|in|into) ({one})", text) for one in currencies):
        raise ToolError("The calculator has no exchange rates. Use convert_currency.")
    if currencies:
        text = re.sub(currencies[0], "", text, flags=re.IGNORECASE)
    if re.search(r"(?<![\d.])\d{4}-\d\d-\d\d(?![\d.])", text):
        raise ToolError("That holds a date: use calculate_date. To subtract, put spaces round the minus signs.")
    for pattern, replacement in OTHER_WORDS.items():
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return re.sub(r"(?<= )%(?= ?-[\d(])", "mod", text)  # as in 7 % -3; but 7% - 3 is a percentage


def _without_thousands_commas(text: str) -> str:
    """A comma separates arguments in a list or in a call that can take several, and thousands anywhere else."""
    separates = [False]  # for each open bracket

    def read(found: re.Match[str]) -> str:
        if found["name"] is not None:
            name = SPELLINGS.get(found["name"].lower(), found["name"].lower())
            takes_several = name == "range" or (name in FUNCTIONS and name not in OF_ONE)
            is_tuple = not name and separates[-1] and text[: found.start()].rstrip().endswith("(")
            separates.append(found[0].endswith("[") or takes_several or is_tuple)
        elif found[0] in ")]":
            separates[1:] = separates[1:-1]
        elif not separates[-1]:
            return found[0].replace(",", "")
        elif ",0" in found[0] or ", " in text:
            raise ToolError(f"{found[0]} may be one number or several. Drop its commas, or put a space after each.")
        return found[0]

    return re.sub(rf"(?P<name>\b[a-zA-Z]\w*|) ?[(\[]|[)\]]|(?<![\d.]){_GROUPED.pattern}", read, text)


def _value(literal: str) -> Fraction:
    if literal.startswith(("0x", "0b", "0o")):
        return Fraction(int(literal, 0))
    total, last = Fraction(0), 0
    for digits, scales in _PLAIN.findall(literal):
        exponent = digits.partition("e")[2]
        check_size(float(exponent or 0))
        part = Fraction(Decimal(digits))
        for name in re.findall(r"[a-z]+|\S", scales):
            if total and SCALES[name] > last:  # in 3千5百万, the 万 covers the 3千 too
                lower = total % 10 ** (SCALES[name] + 4)
                total, part = total - lower, part + lower
            part, last = part * 10 ** SCALES[name], SCALES[name]
            check_size(part.numerator.bit_length() * 0.3)
        total += part
    return total
