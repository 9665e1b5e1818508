"""Share prices: Tencent for A-shares, Hong Kong and the US, then Yahoo for those and every other market."""

import json
import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from urllib.parse import quote as escape
from zoneinfo import ZoneInfo

from assistant_core import Result, ToolError
from assistant_core.settings.schema import Settings
from assistant_tools.web.service import Provider, ServiceError, call, first_answer

# Tencent's prefix for each market, with its currency, its zone and Yahoo's suffix.
MARKETS = {
    "sh": ("CNY", "Asia/Shanghai", ".SS"),
    "sz": ("CNY", "Asia/Shanghai", ".SZ"),
    "bj": ("CNY", "Asia/Shanghai", ".BJ"),
    "hk": ("HKD", "Asia/Hong_Kong", ".HK"),
    "us": ("USD", "America/New_York", ""),
}
OTHER_CURRENCIES = {"sh900": "USD", "sz20": "HKD", "hk8": "CNY", "sh000": "points", "sz399": "points"}


@dataclass(frozen=True)
class Quote:
    name: str
    symbol: str
    price: float
    previous: float | None
    currency: str
    at: datetime

    def __str__(self) -> str:
        text = f"{self.name} ({self.symbol}): {self.price:.10g} {self.currency}"
        if self.previous:
            change = round(self.price - self.previous, 6)
            text += f", {change:+.10g} ({change / self.previous:+.2%}) from the previous close of {self.previous:.10g}"
        return f"{text}, as of {self.at:%Y-%m-%d %H:%M} {self.at.tzinfo} time"


async def quote(settings: Settings, given: str) -> Result:
    symbol = unicodedata.normalize("NFKC", given).strip().removeprefix("$")
    symbol = re.sub(r"(?i)^(?:nasdaq|nyse|amex) ?: ?", "", symbol)
    if not 0 < len(symbol) <= 100:
        raise ToolError("Give one company's name or symbol, such as AAPL, 0700.HK or 600519.")
    tencent, yahoo = providers(settings, symbol)
    found, source = await first_answer([tencent, yahoo])
    if found is None and source.name == tencent.name:  # Yahoo has more markets
        try:
            found, source = await first_answer([yahoo])
        except ServiceError as error:
            raise ServiceError(f"Tencent has no listing for {symbol!r}, so check the symbol. {error}") from None
    if found is None:
        doubt = "".join(f" {failure}" for failure in source.failures)
        return Result(f"No listing was found for {symbol!r}. Try its symbol, such as AAPL, 0700.HK or 600519.{doubt}")
    return Result(f"{found}.\n{source} The price may be delayed.", str(found))


def providers(settings: Settings, symbol: str) -> list[Provider[Quote | None]]:
    return [
        Provider("Tencent", "Check the connection and web.tencent_url.", partial(_tencent, settings, symbol)),
        Provider("Yahoo Finance", "It often refuses programs; check web.yahoo_url.", partial(_yahoo, settings, symbol)),
    ]


def listing(symbol: str) -> tuple[str, str] | None:
    """The market and code, if it is spelt like a symbol. Ford is a name, and FORD a symbol."""
    found = re.fullmatch(r"(sh|sz|bj|hk)?[.:]?(\d{1,6})(?:\.(ss|sh|sz|bj|hk))?", symbol.lower())
    if found:
        code, market = found[2], (found[1] or found[3] or "").replace("ss", "sh")
        if market == "hk" or (not market and len(code) < 6):
            return "hk", code.zfill(5)
        return market or ("bj" if code.startswith(("4", "8", "92")) else "sh" if code[0] in "569" else "sz"), code
    if found := re.fullmatch(r"([A-Z]{1,5})(?:[.-]([ABC]))?(?:\.US)?", symbol):
        return "us", ".".join(filter(None, found.groups()))
    return None


async def _tencent(settings: Settings, symbol: str) -> Quote | None:
    known = listing(symbol)
    if known and (found := await _tencent_quote(settings, *known)):
        return found
    if _is_only_a_symbol(symbol):
        return None
    params = {"v": 2, "t": "all", "q": symbol}
    reply = await call(settings, settings.web.tencent_search_url, "/s3/", params=params)
    hints = json.loads(reply.body.decode("gb18030").partition("v_hint=")[2].strip().rstrip(";"))
    listed = [fields for hint in hints.split("^") if (fields := hint.split("~"))[0] in MARKETS]
    if not listed:
        return None
    market, code, *_ = next((each for each in listed if each[1].partition(".")[0] == symbol.lower()), listed[0])
    return await _tencent_quote(settings, market, re.sub(r"\.(?:OQ|N|AM|PS)$", "", code.upper()))


async def _tencent_quote(settings: Settings, market: str, code: str) -> Quote | None:
    text = (await call(settings, settings.web.tencent_url, f"/q={market}{escape(code, safe='')}")).body.decode(
        "gb18030"
    )
    if not text.strip() or text.startswith("v_pv_none_match"):
        return None
    fields = text.split('"')[1].split("~")
    currency, zone, suffix = MARKETS[market]
    others = (other for prefix, other in OTHER_CURRENCIES.items() if (market + code).startswith(prefix))
    at = datetime.strptime(re.sub(r"\D", "", fields[30]), "%Y%m%d%H%M%S").replace(tzinfo=ZoneInfo(zone))
    price, previous = float(fields[3]), float(fields[4])
    if not price:  # suspended, or not yet open
        return Quote(f"{fields[1]}, not trading, last close", code + suffix, previous, None, next(others, currency), at)
    return Quote(fields[1], code + suffix, price, previous, next(others, currency), at)


async def _yahoo(settings: Settings, symbol: str) -> Quote | None:
    spelt = symbol.upper() if _is_only_a_symbol(symbol) else ""
    if known := listing(symbol):
        market, code = known
        spelt = (code.lstrip("0").zfill(4) if market == "hk" else code.replace(".", "-")) + MARKETS[market][2]
    if spelt and (found := await _yahoo_quote(settings, spelt)):
        return found
    if _is_only_a_symbol(symbol):
        return None
    reply = await call(settings, settings.web.yahoo_url, "/v1/finance/search", params={"q": symbol, "quotesCount": 1})
    matches = reply.json()["quotes"]
    return await _yahoo_quote(settings, matches[0]["symbol"]) if matches else None


async def _yahoo_quote(settings: Settings, symbol: str) -> Quote | None:
    path, params = f"/v8/finance/chart/{escape(symbol, safe='')}", {"range": "1d", "interval": "1d"}
    if not (
        results := (await call(settings, settings.web.yahoo_url, path, (404,), params=params)).json()["chart"]["result"]
    ):
        return None
    meta = results[0]["meta"]
    at = datetime.fromtimestamp(meta["regularMarketTime"], ZoneInfo(meta["exchangeTimezoneName"]))
    name = meta.get("longName") or meta.get("shortName") or meta["symbol"]
    currency = "pence" if meta["currency"] == "GBp" else meta["currency"]
    return Quote(name, meta["symbol"], float(meta["regularMarketPrice"]), meta.get("chartPreviousClose"), currency, at)


def _is_only_a_symbol(text: str) -> bool:
    """Such as 600519, ^GSPC, BTC-USD or 7203.T, which are never looked up as names: a near match would mislead."""
    return bool(re.fullmatch(r"(?i:sh|sz|bj|hk)?\d+|\^\w+|\w+(?:\.[A-Za-z]{1,2}|-[A-Z]{3}|=[XF])", text, re.ASCII))
