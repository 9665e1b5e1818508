"""Numbers with units. pint knows the units, and loads only when one other than the degree is used."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from assistant_core import ToolError
from assistant_tools.calculator import functions
from assistant_tools.calculator.number import Number, apply, power, whole

Unit = tuple[tuple[str, int], ...]  # names, each with its exponent
DEGREE: Unit = (("°", 1),)
HIGHEST_POWER = 12

# Spellings that pint lacks, or reads in a way that nobody means: to it, C is a coulomb and mb a millibarn.
_SPELLINGS = {
    "°": "° deg degree degrees 度", "percent": "%",
    "°C": "c °c °celsius celsius centigrade degc 摄氏度",
    "°F": "f °f °fahrenheit fahrenheit degf 华氏度",
    "km": "km kms 公里 千米", "m": "米", "cm": "cm 厘米 公分", "mm": "mm 毫米", "mile": "英里", "ft": "ft 英尺",
    "inch": "in 英寸", "yard": "码", "nautical_mile": "海里", "light_year": "光年",
    "kg": "kg kgs kilo kilos 公斤 千克", "g": "克", "mg": "毫克", "tonne": "吨", "lb": "lb lbs 磅", "oz": "oz 盎司",
    "L": "升 公升", "mL": "ml 毫升", "gallon": "加仑", "fluid_ounce": "fl_oz", "hectare": "公顷", "acre": "英亩",
    "year": "年", "week": "周", "day": "天", "h": "hrs 小时", "min": "mins 分钟", "s": "秒",
    "km/h": "kmh kph", "mile/h": "mph", "mile/gallon": "mpg",
    "W": "瓦", "kW": "kw 千瓦", "kWh": "kwh 千瓦时", "J": "焦耳", "kJ": "kj 千焦",
    "kcal": "kcal 千卡 大卡", "Pa": "帕", "kPa": "kpa 千帕", "hPa": "hpa 百帕", "psi": "psi",
    "jin": "斤", "liang": "两", "li": "里", "chi": "尺", "cun": "寸", "mu": "亩",
    "kB": "kb", "MB": "mb", "GB": "gb", "TB": "tb", "KiB": "kib", "MiB": "mib", "GiB": "gib", "TiB": "tib",
    "kbit/s": "kbps", "Mbit/s": "mbps", "Gbit/s": "gbps",
}  # fmt: skip
SPELLINGS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
BITS = {"Kb": "kbit", "Mb": "Mbit", "Gb": "Gbit", "Tb": "Tbit", "Mm": "Mm"}  # here the letter case matters
CHINESE = ("jin = 500 g", "liang = 50 g", "li = 500 m", "chi = m / 3", "cun = m / 30", "mu = 2000 / 3 * m ** 2")
# To pint, a bit is a plain number, an acre is the retired US survey one, and 60 rpm is 2π Hz.
CORRECTED = ("bit = [information]", "acre = 4840 * yard ** 2", "revolutions_per_minute = 1 / minute = rpm")
CONVENTIONS = {
    **dict.fromkeys(("gallon", "quart", "pint", "cup", "fluid_ounce", "tablespoon", "teaspoon"), "US measure"),
    **dict.fromkeys(("jin", "liang", "li", "chi", "cun", "mu"), "mainland Chinese measure"),
    "ton": "a US ton is 2000 lb; write tonne for 1000 kg",
    "year": "a year is 365.25 days",
    "month": "a month is 30.4375 days",
    "calorie": "small calories; write kcal for food",
}


@dataclass(frozen=True)
class Quantity:
    number: Number
    unit: Unit = ()

    def to(self, unit: Unit) -> "Quantity":
        if unit == self.unit:
            return self
        if (self.unit, unit) == (DEGREE, ()):
            return Quantity(functions.radians(self.number))
        import pint

        source, target = _pint_unit(self.unit), _pint_unit(unit)
        with suppress(pint.PintError, TypeError):
            return Quantity(apply(lambda x: _registry().convert(x, source, target), self.number), unit)
        names = [written(each) or "a plain number" for each in (self.unit, unit)]
        raise ToolError("Cannot convert {} to {}: their dimensions differ.".format(*names))

    def beside(self, other: "Quantity") -> Number:
        """This in the other's unit, so that the two can be added."""
        if self.unit != other.unit and {"°C", "°F"} & {name for name, _ in self.unit + other.unit}:
            raise ToolError("A temperature may be a level or a difference. Write both on the same scale.")
        return self.to(other.unit).number

    def times(self, other: "Quantity", exponent: int = 1) -> "Quantity":
        """The product, or with an exponent of -1 the quotient. Like units merge: km/h times min is in km."""
        # But a factor such as s/h is there to change the unit, so what it brings in stays.
        is_factor = len(other.unit) == 2 and len({_dimension(name) for name, _ in other.unit}) == 1
        merged = ((name if is_factor and n * exponent > 0 else self._like(name), n) for name, n in other.unit)
        other = other.to(tuple(merged))
        counts = Counter(dict(self.unit))
        for name, count in other.unit:
            counts[name] += count * exponent
        number = (functions.multiply if exponent == 1 else functions.divide)(self.number, other.number)
        return Quantity(number, _checked(tuple((name, count) for name, count in counts.items() if count)))

    def raised(self, exponent: Number) -> "Quantity":
        counts = [(name, count * exponent.value) for name, count in self.unit if exponent.value]
        if any(count.denominator != 1 for _, count in counts):
            raise ToolError(f"That power of {written(self.unit)} is not a unit.")
        return Quantity(power(self.number, exponent), _checked(tuple((name, int(count)) for name, count in counts)))

    def _like(self, name: str) -> str:
        alike = (own for own, _ in self.unit if own == name or _dimension(own) == _dimension(name))
        return next(alike, name)

    def __str__(self) -> str:
        return f"{self.number}{'' if self.unit in ((), DEGREE) else ' '}{written(self.unit)}"


def unit_named(word: str) -> Quantity:
    """One of the unit."""
    if found := re.fullmatch("(平方|立方)(.+)", word):
        return unit_named(found[2]).raised(whole(2 if found[1] == "平方" else 3))
    name = BITS.get(word) or SPELLINGS.get(word.lower())
    name = name or next((each for each in (word, word.lower()) if _is_known(each)), None)
    if name is None:
        is_currency = re.fullmatch("[A-Z]{3}|yen|francs?|rupees?|[日港]元", word)
        advice = "For money, use convert_currency." if is_currency else "Write numbers in digits, with no variables."
        raise ToolError(f"{word[:40]!r} is not a known unit or function. {advice}")
    return Quantity(whole(1), tuple(zip(name.split("/"), (1, -1), strict=False)))


def written(unit: Unit) -> str:
    above = "*".join(name + (f"^{count}" if count > 1 else "") for name, count in unit if count > 0)
    return above + "".join(f"/{name}" + (f"^{-count}" if count < -1 else "") for name, count in unit if count < 0)


def conventions(unit: Unit) -> list[str]:
    """What was assumed about units that differ from place to place."""
    names = (_registry().get_name(name) for name, _ in unit if name != "°")
    return [CONVENTIONS[name] for name in names if name in CONVENTIONS]


def _checked(unit: Unit) -> Unit:
    if any(abs(count) > HIGHEST_POWER for _, count in unit):
        raise ToolError(f"A unit's power of over {HIGHEST_POWER} is too large.")
    return unit


def _is_known(name: str) -> bool:
    return len(name) < 40 and bool(_registry().parse_unit_name(name))


def _dimension(name: str) -> object:
    return _registry().get_dimensionality(_pint_unit(((name, 1),)))


def _pint_unit(unit: Unit) -> Any:
    registry = _registry()
    counts: Counter[str] = Counter()
    for name, count in unit:
        known = registry.get_name("degree" if name == "°" else name)
        is_difference = name in ("°C", "°F") and unit != ((name, 1),)  # as in J/°C
        counts[f"delta_{known}" if is_difference else known] += count
    return registry.UnitsContainer({name: count for name, count in counts.items() if count})


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(None, non_int_type=Fraction, on_redefinition="ignore")
    registry.load_definitions(Path(pint.__file__).with_name("default_en.txt"))
    for definition in CHINESE + CORRECTED:
        registry.define(definition)
    return registry
