"""Every outside service on one loopback server, answering in its documented form. All the data is made up.

with Services() as services:
    make_agent(tools, **services.settings)  # or, for the real command: os.environ | services.environment
"""

import json
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from support.server import LoopbackServer

NAMES = "geocoding forecast tavily brave bocha bbc chinanews kr36 tencent tencent_search yahoo frankfurter"
NOTHING = "zzzz"  # a query with this in it finds nothing

# English name, Chinese name, region, country, its code, population, temperature
PLACES = [
    ("Beijing", "北京", "Chongqing", "China", "CN", 0, 11.0),  # the village that a search for 北京 finds first
    ("Beijing", "北京市", "Beijing", "China", "CN", 18_960_744, 1.5),
    ("Shanghai", "上海", "Shanghai", "China", "CN", 24_874_500, 8.0),
    ("Shenzhen", "深圳", "Guangdong", "China", "CN", 17_494_398, 19.0),
    ("Paris", "巴黎", "Île-de-France", "France", "FR", 2_138_551, 6.0),
    ("Paris", "", "Texas", "United States", "US", 24_782, 14.0),
    ("London", "伦敦", "England", "United Kingdom", "GB", 8_961_989, 7.0),
    ("New York", "紐約", "New York", "United States", "US", 8_804_190, -2.0),
    ("Tokyo", "東京", "Tokyo", "Japan", "JP", 9_733_276, 9.0),
    ("Berlin", "柏林", "Berlin", "Germany", "DE", 3_426_354, 3.0),
    ("Sydney", "悉尼", "New South Wales", "Australia", "AU", 5_231_147, 26.0),
    ("Springfield", "", "Missouri", "United States", "US", 170_188, 4.0),
    ("Springfield", "", "Illinois", "United States", "US", 114_394, 2.0),
]
# Tencent's code: Yahoo's symbol, name, other names, price, previous close, time
SHARES = {
    "sh600519": ("600519.SS", "贵州茅台", "moutai", 1500.0, 1490.0, "20261231150000"),
    "sz000001": ("000001.SZ", "平安银行", "ping an bank", 11.5, 11.6, "20261231150000"),
    "hk00700": ("0700.HK", "腾讯控股", "tencent", 600.5, 590.0, "2026/12/31 16:08:00"),
    "usAAPL": ("AAPL", "苹果", "apple aapl", 250.1, 248.0, "2026-12-31 16:00:00"),
    "usMSFT": ("MSFT", "微软", "microsoft msft", 480.0, 482.0, "2026-12-31 16:00:00"),
    "": ("^GSPC", "S&P 500", "s&p 500", 6900.5, 6880.0, ""),
}
PER_DOLLAR = {"USD": 1, "CNY": 7.01, "EUR": 0.85, "GBP": 0.75, "JPY": 155.0, "HKD": 7.78}


@dataclass
class Answer:
    body: object = ""  # bytes, text or JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    service: str
    path: str
    query: dict  # a POST's JSON body too
    headers: dict


def feed(*items):
    """RSS of (title, link, age in hours)."""
    now = datetime.now(UTC)
    entries = "".join(
        f"<item><title>{title}</title><link>{link}</link><description>&lt;p&gt;More on it.&lt;/p&gt;</description>"
        f"<pubDate>{format_datetime(now - timedelta(hours=age))}</pubDate></item>"
        for title, link, age in items
    )
    return f'<?xml version="1.0" encoding="UTF-8"?><rss version="2.0"><channel>{entries}</channel></rss>'


class Services(LoopbackServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {f"web.{name}_url": f"{self.url}/{name}" for name in NAMES.split()} | {"web.ddgs": False}
        self.environment = {f"ASSISTANT_{k.replace('.', '_').upper()}": str(v) for k, v in self.settings.items()}
        self.requests = []
        self._scripts = {}

    def script(self, service, *answers):
        """Answers for `/service/...` in place of the usual ones, the last from then on. None is a usual one."""
        self._scripts[service] = list(answers)

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def answer(self, request):
        self.requests.append(request)
        script = self._scripts.get(request.service, [None])
        answer = script.pop(0) if len(script) > 1 else script[0]
        answer = _USUAL.get(request.service, lambda _: Answer("", 404))(request) if answer is None else answer
        return answer if isinstance(answer, Answer) else Answer(answer)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        parts, sent = urlsplit(self.path), self.rfile.read(int(self.headers["content-length"] or 0))
        service, _, path = unquote(parts.path)[1:].partition("/")
        query = dict(parse_qsl(parts.query)) | json.loads(sent or "{}")
        answer = self.server.answer(Request(service, path, query, {k.lower(): v for k, v in self.headers.items()}))
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else body.encode())

    do_POST = do_GET


def _geocoding(request):
    name, _, area = (part.strip().lower() for part in request.query["name"].partition(","))
    results = []
    for number, (english, chinese, region, country, code, population, _) in enumerate(PLACES):
        indexed = chinese if request.query.get("language") == "zh" else english
        fits = indexed.lower().startswith(name) if len(name) > 2 else indexed.lower() == name
        if fits and area in ("", region.lower(), country.lower()) and request.query.get("countryCode", code) == code:
            place = {"id": number + 1, "name": indexed, "latitude": number + 1, "longitude": 1, "admin1": region}
            place |= {"country": country, "country_code": code, "population": population}
            results.append({key: value for key, value in place.items() if value})
    return {"generationtime_ms": 0.3} | ({"results": results} if results else {})


def _forecast(request):
    query = request.query
    degrees, sign = PLACES[(int(float(query["latitude"])) - 1) % len(PLACES)][-1], "°C"
    if query["temperature_unit"] == "fahrenheit":
        degrees, sign = round(degrees * 1.8 + 32, 1), "°F"
    days = range(int(query["forecast_days"]))
    current = {
        "time": (f"{date.today()}T14:30", "iso8601"),
        "temperature_2m": (degrees, sign),
        "apparent_temperature": (round(degrees - 4, 1), sign),
        "relative_humidity_2m": (31, "%"),
        "weather_code": (2, "wmo code"),
        "wind_speed_10m": (11.2, "mp/h" if query.get("wind_speed_unit") == "mph" else "km/h"),
    }
    daily = {
        "time": ([str(date.today() + timedelta(day)) for day in days], "iso8601"),
        "weather_code": ([61 if day else 3 for day in days], "wmo code"),
        "temperature_2m_max": ([round(degrees + 2, 1) for _ in days], sign),
        "temperature_2m_min": ([round(degrees - 8, 1) for _ in days], sign),
        "precipitation_probability_max": ([80 if day else None for day in days], "%"),
    }
    return {
        name + suffix: {key: pair[at] for key, pair in values.items()}
        for name, values in (("current", current), ("daily", daily))
        for at, suffix in enumerate(("", "_units"))
    }


def _results(request, title="title", snippet="content", published="published_date"):
    words = request.query.get("query") or request.query["q"]
    return [
        {title: f"{words} {n}", "url": f"https://news.example/{n}", snippet: f"About <b>{words}</b>."}
        | {published: "2027-01-02T08:00:00+00:00"}
        for n in range(1, 1 if NOTHING in words else 10)
    ]


def _brave(request):
    results = _results(request, snippet="description", published="age")
    return {"results": results} if "news" in request.path else {"web": {"results": results}} if results else {}


def _headlines(request):
    topic = request.path.removesuffix("/rss.xml").removesuffix(".xml")
    title = f"Comet seen ({topic})" if request.service == "bbc" else f"彗星来了（{topic}）"
    return feed(("Old story", "https://paper.example/old", 1000), (title, f"https://paper.example/{topic}/1", 2))


def _tencent(request):
    code = request.path.removeprefix("q=")
    if code not in SHARES:
        return 'v_pv_none_match="1";'
    _, name, _, price, previous, time = SHARES[code]
    fields = ["1", name, code[2:], f"{price:.2f}", f"{previous:.2f}", *["0"] * 25, time, *["0"] * 4]
    return f'v_{code}="{"~".join(fields)}";\n'.encode("gbk")


def _named(request):
    return [(code, share) for code, share in SHARES.items() if request.query["q"].lower() in " ".join(share[1:3])]


def _tencent_search(request):
    hints = [f"{c[:2]}~{c[2:].lower()}{'.oq' * c.startswith('us')}~{s[1]}~x~GP" for c, s in _named(request) if c]
    return f"v_hint={json.dumps('^'.join(hints) or 'N')}"


def _yahoo(request):
    if request.path.endswith("search"):
        return {"quotes": [{"symbol": share[0]} for _, share in _named(request)]}
    for symbol, _, _, price, previous, _ in SHARES.values():
        if request.path.endswith(f"/{symbol}"):
            meta = {"symbol": symbol, "currency": "USD", "exchangeTimezoneName": "America/New_York"}
            meta |= {"regularMarketPrice": price, "regularMarketTime": 1798750800, "chartPreviousClose": previous}
            return {"chart": {"result": [{"meta": meta}], "error": None}}
    return Answer({"chart": {"result": None, "error": {"code": "Not Found", "description": "No data found"}}}, 404)


def _frankfurter(request):
    _, base, quote = request.path.split("/")
    if unknown := {base, quote} - set(PER_DOLLAR):
        return Answer({"status": 422, "message": f"invalid currency: {unknown.pop()}"}, 422)
    rate = round(PER_DOLLAR[quote] / PER_DOLLAR[base], 5)
    return {"date": request.query.get("date", "2026-12-31"), "base": base, "quote": quote, "rate": rate}


_USUAL = {
    "geocoding": _geocoding,
    "forecast": _forecast,
    "tavily": lambda request: {"results": _results(request)},
    "searxng": lambda request: {"results": _results(request, published="publishedDate"), "unresponsive_engines": []},
    "brave": _brave,
    "bocha": lambda request: {"data": {"webPages": {"value": _results(request, "name", "snippet", "datePublished")}}},
    **dict.fromkeys(("bbc", "chinanews", "kr36"), _headlines),
    "tencent": _tencent,
    "tencent_search": _tencent_search,
    "yahoo": _yahoo,
    "frankfurter": _frankfurter,
}
