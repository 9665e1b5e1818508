from datetime import UTC, date, datetime, timedelta

import pytest
import tzlocal
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import ToolError
from assistant_tools.clock import TOOLS, answers, calculate_date, get_current_time, moment
from assistant_tools.clock.periods import Workdays
from assistant_tools.clock.reading import read_moment
from assistant_tools.clock.zones import zone_named

NOW = datetime(2027, 1, 6, 20, 30, 15, tzinfo=UTC)  # a Wednesday, but already Thursday in Asia


@pytest.fixture(autouse=True)
def stopped_clock_in_berlin(monkeypatch):
    for module in (moment, answers):
        monkeypatch.setattr(module, "now_in", NOW.astimezone)
    monkeypatch.setattr(tzlocal, "get_localzone", lambda: zone_named("Europe/Berlin").info)


ZONES = {
    "Asia/Tokyo": "Tokyo; asia/tokyo; 东京; 東京; Japan; 日本; JST; Osaka; 日本东京; Tokyo, Japan; Japan Standard Time",
    "Asia/Shanghai": "Beijing; Asia/Beijing; 北京; 北京时间; 北京市; China; 乌鲁木齐; Xi'an; 广东省深圳市",
    "America/New_York": "New York; nyc; 纽约; 美国纽约; EST; Eastern Time; Washington; Washington, D.C.; 华盛顿; "
    "Portland, Maine; Boston; america/new york; Miami FL; 美东时间; Atlanta, Georgia",
    "America/Los_Angeles": "San Francisco; America/San_Francisco; 旧金山; 西雅图; LA; California; 加州; Portland; PST",
    "America/Chicago": "Paris, Texas; Paris, TX; Houston; Birmingham, Alabama; Austin, Texas, USA",
    "America/Toronto": "London, Ontario; London, Canada; 多伦多",
    "America/Phoenix": "Phoenix; Arizona",
    "America/Denver": "Aspen, CO; Aspen, Colorado, USA",
    "America/Sao_Paulo": "São Paulo; sao paulo; Rio de Janeiro",
    "Europe/London": "London; UK; 英国; 伦敦; Scotland; Birmingham",
    "Europe/Paris": "Paris; Paris France; 巴黎，法国",
    "Europe/Berlin": "; local; my timezone; Munich; 慕尼黑; Cologne; Frankfurt; Germany",
    "Europe/Madrid": "Europe/Valencia; Valencia/Spain; Madrid, Spain (Europe/Madrid)",
    "Europe/Moscow": "St. Petersburg; Saint Petersburg; 莫斯科",
    "Asia/Kolkata": "India; New Delhi; Mumbai; Bombay; Bangalore; 印度",
    "Asia/Hong_Kong": "Hong Kong; 香港",
    "Asia/Taipei": "台北; 台湾",
    "Asia/Seoul": "首尔; South Korea",
    "Australia/Sydney": "Sydney; 悉尼; Canberra",
    "Pacific/Honolulu": "Hawaii; 夏威夷",
    "UTC": "UTC; gmt",
    "UTC+08:00": "UTC+8; GMT+8; +08:00; +0800; 东八区; ＵＴＣ＋８",
    "UTC-03:30": "UTC−3:30; utc-3.5",
}


@pytest.mark.parametrize("zone", ZONES)
def test_places_have_their_zones(zone):
    names = ZONES[zone].split("; ")
    assert {name: str(zone_named(name).info) for name in names} == dict.fromkeys(names, zone)


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("Christmas", "2027-12-25"),
        ("last Christmas Eve", "2026-12-24"),
        ("New Year’s Day", "2028-01-01"),
        ("Easter 2030", "2030-04-21"),
        ("春节", "2027-02-06"),
        ("明年的中秋节", "2028-10-03"),
        ("端午节", "2027-06-09"),
    ],
)
def test_feasts_have_their_dates(name, day):
    assert str(read_moment(name, NOW).at.date()) == day


async def test_the_time_has_weekday_date_and_offset(make_agent):
    agent = make_agent(TOOLS)
    tokyo = await agent.call("get_current_time", {"timezone": "Tokyo"})
    assert tokyo.content == "Thursday 2027-01-07 05:30:15 UTC+09:00 in Tokyo, Japan (Asia/Tokyo)"
    own = await agent.call("get_current_time", {})
    assert own.content == "Wednesday 2027-01-06 21:30:15 UTC+01:00 in the user's time zone (Europe/Berlin)"


def test_a_wide_country_gets_each_of_its_times():
    content = get_current_time("美国").content
    assert "15:30:15 UTC-05:00" in content and "12:30:15 UTC-08:00" in content


DATES = {
    "2027-03-14": "2027/3/14; 20270314; March 14, 2027; 14 Mar 2027; 14.03.2027; 3/14/2027; 2027年3月14日; 3月14号; "
    "二〇二七年三月十四日; Sunday, March 14th; 2027-W10-7; ２０２７－０３－１４",
    "2027-01-08": "Friday; next friday; 周五; 后天; the day after tomorrow",
    "2027-01-15": "下周五; 下个星期五",
    "2027-01-01": "last Friday; 1/1/2027; 上周五",
    "2027-01-07 15:30 UTC+00:00": "tomorrow at 3:30 pm; 3.30pm tomorrow; "
    "明天下午三点半; 2027-01-07T15:30:00Z; 1799335800",
    "2027-01-07 09:00 UTC+08:00": "2027-01-07 9:00 UTC+8; 2027-01-07T09:00+08:00; 9am Beijing; 北京时间今天上午9点",
    "2027-07-04 00:00 UTC-04:00": "July 4 12am EST; midnight New York time on July 4",
}


@pytest.mark.parametrize("expected", DATES)
def test_dates_are_read_in_any_usual_spelling(expected):
    spellings = DATES[expected].split("; ")
    read = {text: str(read_moment(text, NOW)).partition(" ")[2] for text in spellings}
    assert read == dict.fromkeys(spellings, expected)


NEW_YORK = {"timezone": "New York"}


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ({"start": "2020-01-01", "end": "today"}, "2562 days from Wednesday 2020-01-01 to Wednesday 2027-01-06."),
        ({"start": "2020-01-01"}, "Wednesday 2020-01-01 is 2562 days before today"),
        ({"end": "2027-12-25"}, "353 days from Wednesday 2027-01-06"),
        ({"end": "2027-01-05"}, "1 day from Tuesday 2027-01-05 to Wednesday 2027-01-06. The end is before"),
        ({"timezone": "Tokyo", "add": "1"}, "Friday 2027-01-08"),
        ({"start": "2024-01-31", "add": "1 month"}, "Thursday 2024-02-29"),
        ({"start": "2024-02-29", "add": "-1 year 2 days"}, "Sunday 2023-02-26"),
        ({"add": "两周前"}, "Wednesday 2026-12-23"),
        ({"add": "一百天后"}, "Friday 2027-04-16"),
        ({"add": "半年", "holidays": "none"}, "Tuesday 2027-07-06"),
        ({"start": "two weeks ago"}, "Wednesday 2026-12-23 is 14 days before"),
        ({"start": "20270314T153000Z"}, "Sunday 2027-03-14 15:30 UTC+00:00"),
        ({"start": "2027年3月14日 星期日 下午三点一刻"}, "Sunday 2027-03-14 15:15"),
        ({"start": "2027-03-13 02:30", "add": "1 day", **NEW_YORK}, "Sunday 2027-03-14 03:30 UTC-04:00"),
        ({"start": "2027-11-07 01:30 EST", "to_timezone": "UTC"}, "Sunday 2027-11-07 06:30 UTC"),
        ({"add": "P1M2D"}, "Monday 2027-02-08"),
        ({"add": "1.5 hours"}, "Wednesday 2027-01-06 23:00:15 UTC+01:00"),
        ({"start": "2027-01-09", "add": "5 business days"}, "Friday 2027-01-15"),
        ({"start": "2026-12-24", "add": "1 business day", "holidays": "US"}, "Monday 2026-12-28"),
        ({"start": "2025-09-26", "add": "1个工作日", "holidays": "中国"}, "Sunday 2025-09-28"),
        ({"start": "2027-03-13 12:00", "add": "1 day", **NEW_YORK}, "Sunday 2027-03-14 12:00 UTC-04:00"),
        ({"start": "2027-03-13 12:00", "add": "24 hours", **NEW_YORK}, "Sunday 2027-03-14 13:00 UTC-04:00"),
        ({"start": "2027-11-07 00:30", "add": "2h", **NEW_YORK}, "Sunday 2027-11-07 01:30 UTC-05:00"),
        ({"start": "2027-03-13 12:00", "end": "2027-03-14 12:00", **NEW_YORK}, "23 hours from"),
        ({"start": "2027-03-20 9am", "to_timezone": "London", **NEW_YORK}, "Saturday 2027-03-20 13:00 UTC+00:00"),
        ({"start": "2027-11-07 01:30-05:00", "to_timezone": "UTC", **NEW_YORK}, "Sunday 2027-11-07 06:30 UTC"),
        ({"to_timezone": "Kathmandu"}, "Thursday 2027-01-07 02:15:15 UTC+05:45"),
    ],
)
def test_answers(arguments, answer):
    assert calculate_date(**arguments).summary.rpartition(" = ")[2].startswith(answer)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"start": "03/04/2027"}, "2027-03-04 or 2027-04-03"),
        ({"start": "27-03-14"}, "ambiguous"),
        *(({"start": text}, "not a whole, real date") for text in ("2027-02-29", "2027-13-01", "March 2027")),
        ({"start": "2027-01-01 12:00 2027-01-05"}, "not a whole, real date"),
        ({"start": "25:00"}, "not a time"),
        ({"start": "2027-03-14 02:30", **NEW_YORK}, "does not exist .* 03:30"),
        ({"start": "2027-11-07 01:30", **NEW_YORK}, "happens twice .*01:30-04:00 .*01:30-05:00"),
        ({"start": "2027-03-14", "to_timezone": "Tokyo"}, "give a time"),
        *(({"timezone": name}, "several time zones") for name in ("USA", "CST", "Australia")),
        *(({"timezone": name}, "No time zone") for name in ("Narnia", "../../etc/passwd", "Mars/Base", "?")),
        ({"timezone": "UTC+25"}, "not an offset"),
        *(({"add": text}, "out of range") for text in ("9000 years", "9" * 50, "9" * 50 + " business days")),
        ({"add": "0.5 months"}, "no exact length"),
        ({"add": "3 moons"}, "Cannot read"),
        ({"add": "999999 business days", "holidays": "US"}, "at most 100 years"),
        ({"holidays": "Narnia"}, "No public holidays"),
    ],
)
def test_what_cannot_be_answered_says_why(arguments, cause):
    with pytest.raises(ToolError, match=cause):
        calculate_date(**arguments)


@given(st.dates(date(1900, 1, 1), date(2200, 1, 1)), st.integers(1, 400))
def test_business_days_agree_with_counting_one_by_one(day, count):
    workdays = Workdays("")
    for step in (1, -1):
        days = (day + timedelta(step * n) for n in range(1, 600))
        assert workdays.after(day, step * count) == [each for each in days if each.weekday() < 5][count - 1]
    assert workdays.between(day, workdays.after(day, count)) == count


@given(st.dates(date(1000, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%Y年%m月%d日", "%Y%m%d"]))
def test_a_written_date_reads_back(day, layout):
    assert read_moment(day.strftime(layout), NOW).at.date() == day


@given(st.sampled_from(["start", "end", "add", "timezone"]), st.text("0123459 -+:/.,apmTZd年月日点十周\0", max_size=14))
def test_any_input_gets_an_answer_or_a_clear_refusal(name, text):
    try:
        assert calculate_date(**{name: text}).content
    except ToolError as error:
        assert str(error)


def test_a_period_is_told_as_it_was_understood():
    assert calculate_date("2027-01-01", add="90").content == "Friday 2027-01-01 + 90 days = Thursday 2027-04-01"
    assert calculate_date("2027-01-15", add="两周前").content == "Friday 2027-01-15 - 14 days = Friday 2027-01-01"
