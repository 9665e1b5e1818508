from datetime import date, datetime, timedelta

import icalendar
import pytest


@pytest.fixture
def create(act, folder):
    async def run(**arguments):
        result = await act("create_event", {"title": "Dentist", "timezone": "America/New_York", **arguments})
        assert not result.is_error, result.content
        return icalendar.Calendar.from_ical((folder / result.content.split()[1].rstrip(".")).read_bytes())

    return run


@pytest.mark.parametrize(
    ("arguments", "start", "minutes"),
    [
        ({"start": "2027-03-05 15:00"}, "2027-03-05T15:00:00-05:00", 60),
        ({"start": "2027-07-05T15:00", "end": "4:30 pm"}, "2027-07-05T15:00:00-04:00", 90),
        ({"start": "2027年3月5日下午3点", "timezone": "北京"}, "2027-03-05T15:00:00+08:00", 60),
        ({"start": "2027-03-05T20:00:00Z"}, "2027-03-05T20:00:00+00:00", 60),
        ({"start": "2027-03-05T21:00+01:00"}, "2027-03-05T15:00:00-05:00", 60),
        ({"start": "2027-03-14 01:30"}, "2027-03-14T01:30:00-05:00", 60),
        ({"start": "2027-11-07T01:30-05:00"}, "2027-11-07T06:30:00+00:00", 60),
    ],
)
async def test_the_file_holds_the_right_moment_and_its_zone(create, arguments, start, minutes):
    calendar = await create(**arguments)
    [event] = calendar.events
    assert event.start == datetime.fromisoformat(start)
    assert event.end.timestamp() - event.start.timestamp() == minutes * 60
    assert not calendar.get_missing_tzids()
    assert {"UID", "DTSTAMP"} <= event.keys()


@pytest.mark.parametrize(("end", "days"), [("", 1), ("2027-03-07", 3)])
async def test_an_all_day_event_includes_its_last_day(create, end, days):
    [event] = (await create(start="2027-03-05", end=end)).events
    assert (event.start, event.end) == (date(2027, 3, 5), date(2027, 3, 5) + timedelta(days))


async def test_text_stays_text_and_no_file_is_overwritten(create, folder):
    for _ in range(2):
        [event] = (await create(start="2027-03-05", title="../看牙\r\nURL:x", description="a;b,c\rEND:VEVENT")).events
    assert (event["SUMMARY"], event["DESCRIPTION"]) == ("../看牙 URL:x", "a;b,c\nEND:VEVENT")
    assert {path.name for path in folder.iterdir()} == {"看牙-url-x.ics", "看牙-url-x-2.ics"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"start": "2027-03-14 02:30"}, "does not exist"),
        ({"start": "03/04/2027 10:00"}, "ambiguous"),
        ({"start": "2027-03-05 15:00", "end": "14:00"}, "before the start"),
        ({"start": "2027-03-05", "timezone": "Nowhere/Land"}, "No time zone"),
        ({"start": ""}, "needs a title and a start"),
    ],
)
async def test_a_doubtful_time_is_refused_before_the_user_is_asked(act, user, folder, arguments, said):
    result = await act("create_event", {"title": "Dentist", "timezone": "America/New_York", **arguments})
    assert said in result.content
    assert (user.questions, list(folder.iterdir())) == ([], [])
