"""Exchange rates from Frankfurter, which blends central banks' daily rates."""

import datetime
import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial

from assistant_core import Result, ToolError
from assistant_core.settings.schema import Settings
from assistant_tools.web.service import Provider, call, first_answer

_NAMES = {
    "USD": "$ us$ dollar usdollar 美元 美金", "EUR": "€ euro 欧元", "GBP": "£ pound sterling britishpound 英镑",
    "CNY": "rmb yuan renminbi chineseyuan 人民币 元", "JPY": "yen japaneseyen 日元 円",
    "HKD": "hk$ hongkongdollar 港币 港元", "TWD": "ntd 台币 新台币", "MOP": "澳门元", "KRW": "₩ won 韩元",
    "SGD": "singaporedollar 新加坡元 新币", "AUD": "australiandollar 澳元", "CAD": "canadiandollar 加元",
    "NZD": "纽元 新西兰元", "CHF": "swissfranc 瑞士法郎", "INR": "₹ rupee indianrupee 印度卢比", "THB": "baht 泰铢",
    "RUB": "ruble rouble 卢布",
}  # fmt: skip
CODES = {name: code for code, names in _NAMES.items() for name in names.split()}


async def convert(settings: Settings, amount: float, source: str, target: str, date: str) -> Result:
    if not math.isfinite(amount) or abs(amount) >= 1e18:
        raise ToolError("The amount must be an ordinary number, under 10^18.")
    return (await first_answer([provider(settings, amount, _code(source), _code(target), _day(date))]))[0]


def provider(settings: Settings, amount: float, base: str, quote: str, day: str = "") -> Provider[Result]:
    ask = partial(_convert, settings, Decimal(repr(amount)).normalize(), base, quote, day)
    return Provider("Frankfurter", "Check the connection and web.frankfurter_url.", ask)


async def _convert(settings: Settings, amount: Decimal, base: str, quote: str, day: str) -> Result:
    if base == quote:
        return Result(f"{amount:,f} {base} = {amount:,f} {quote}: they are the same currency.")
    url, params = settings.web.frankfurter_url, {"date": day} if day else {}
    reply = await call(settings, url, f"/rate/{base}/{quote}", (404, 422), params=params)
    found = reply.json()
    if reply.status == 422:
        raise ToolError(f"Frankfurter has no such rate: {found['message']}. Use ISO codes, such as USD or CNY.")
    if reply.status == 404:
        return Result(f"No rate was found from {base} to {quote}{day and f' on {day}'}.")
    rate = Decimal(str(found["rate"]))
    exact = Context(prec=60).multiply(amount, rate)
    places = max(2, 3 - exact.adjusted()) if exact else 2  # a small sum keeps four digits
    value = exact.quantize(Decimal(10) ** -places, ROUND_HALF_UP, Context(prec=60))
    summary = f"{amount:,f} {base} = {value:,f} {quote}, as of {found['date']}"
    note = "Source: Frankfurter. It is a daily central-bank rate; banks and cards charge their own."
    return Result(f"{summary} (1 {base} = {rate:f} {quote}).\n{note}", summary)


def _code(name: str) -> str:
    word = "".join(name.lower().split())
    if code := CODES.get(word) or (len(word) > 3 and CODES.get(word.removesuffix("s"))):
        return code
    if not re.fullmatch("[a-z]{3}", word):
        raise ToolError(f"{name[:40]!r} is not one known currency. Use its ISO code, such as USD, CNY or JPY.")
    return word.upper()


def _day(written: str) -> str:
    if written.strip().lower() in ("", "latest", "today", "now"):
        return ""
    from assistant_tools.clock.reading import read_moment

    now = datetime.datetime.now().astimezone()
    if (day := read_moment(written, now).at.date()) > now.date():
        raise ToolError(f"There is no rate for {day} yet. Leave the date out for the latest one.")
    return day.isoformat()
