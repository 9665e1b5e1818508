import pytest

from support.services import Answer


@pytest.mark.parametrize(
    ("symbols", "start"),
    [
        (
            "AAPL aapl $AAPL Apple 苹果 NASDAQ:AAPL",
            "苹果 (AAPL): 250.1 USD, +2.1 (+0.85%) from the previous close of 248",
        ),
        ("600519 sh600519 600519.SS 600519.SH 茅台", "贵州茅台 (600519.SS): 1500 CNY, +10 (+0.67%)"),
        ("000001 000001.SZ", "平安银行 (000001.SZ): 11.5 CNY, -0.1 (-0.86%)"),
        ("0700.HK 700 00700 hk00700 腾讯", "腾讯控股 (00700.HK): 600.5 HKD"),
        ("^GSPC S&P", "^GSPC (^GSPC): 6900.5 USD"),
    ],
)
async def test_quotes_by_symbol_or_name(run, symbols, start):
    for symbol in symbols.split():
        content = (await run("get_stock_quote", symbol=symbol)).content
        assert content.startswith(start) and "as of 2026-12-31 1" in content, symbol


@pytest.mark.parametrize("answer", [Answer("", 502), "<html>Blocked</html>", 'v_hk00700="1~short";'])
async def test_yahoo_stands_in_for_tencent(run, services, answer):
    services.script("tencent", answer)
    content = (await run("get_stock_quote", symbol="00700")).content
    assert content.startswith("0700.HK (0700.HK): 600.5") and "Source: Yahoo Finance" in content


async def test_an_unknown_symbol_differs_from_a_failure(run, services):
    unknown = await run("get_stock_quote", symbol="QQQQQ")
    assert unknown.content.startswith("No listing") and not unknown.is_error
    services.script("yahoo", Answer("Too Many Requests", 429))
    unsure = await run("get_stock_quote", symbol="QQQQQ")
    assert unsure.is_error and "Tencent has no listing" in unsure.content and "HTTP 429" in unsure.content


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ((100, "usd", "CNY", None), "100 USD = 701.00 CNY, as of 2026-12-31 (1 USD = 7.01 CNY)"),
        ((1234.5, "美元", "RMB", None), "1,234.5 USD = 8,653.85 CNY"),
        ((1, "yen", "US dollars", "5 March 2024"), "1 JPY = 0.006450 USD, as of 2024-03-05"),
        ((5, "EUR", "euros", None), "5 EUR = 5 EUR"),
        ((1, "USD", "XYZ", None), "Frankfurter has no such rate: invalid currency: XYZ"),
        ((1, "../x", "USD", None), "'../x' is not one known currency"),
        ((1, "USD", "EUR", "2999-01-01"), "There is no rate for 2999-01-01 yet"),
    ],
)
async def test_currency(run, arguments, start):
    named = dict(zip(("amount", "from_currency", "to_currency", "date"), arguments, strict=True))
    assert (await run("convert_currency", **named)).content.startswith(start)


@pytest.mark.parametrize(("status", "is_error"), [(404, False), (503, True)])
async def test_a_pair_without_data_differs_from_a_failure(run, services, status, is_error):
    services.script("frankfurter", Answer({"status": status, "message": "not found"}, status))
    assert (await run("convert_currency", from_currency="USD", to_currency="EUR")).is_error == is_error
