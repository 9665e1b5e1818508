"""Everyday questions and what a right answer holds. They are model-labelled.

In each kind, the first, third and so on are for tuning, and the others are held out.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

FILES = {
    "notes.txt": "Team meeting on Thursday in room 214.\nThe wifi password is tulip-88.\n",
    "todo.md": "- buy oat milk\n- call the plumber\n- renew passport\n",
    "budget.txt": "Monthly budget: 1850\n",
    "config.ini": "[server]\nhost = box.internal\nport = 8443\n",
    "会议.txt": "项目会议定在周三，地点是 305 会议室。\n",
    "docs/recipe.txt": "Pancakes: 250 g flour, 3 eggs, 480 ml milk.\n",
    "docs/contract.txt": "The lease ends on 30 June. The deposit is 2400 euros.\n",
    "expenses.csv": "date,category,amount\n2026-11-02,food,42.5\n2026-11-05,rent,900\n2026-11-09,food,18.25\n"
    "2026-11-20,travel,131\n2026-12-01,rent,900\n",
    "staff.csv": "name,department,salary\nAda,research,7200\nBo,sales,5100\nCyd,research,6800\nDee,support,4300\n",
}
PAGE = "<html><title>Library</title><body><article><p>The town library opens at 9 and has 48,200 books.</p></article>"
FINDINGS = [  # what any search finds, unless it names none of their first words
    ("Zephyr Cup final report", "The Harbour Otters won the Zephyr Cup on Sunday, 3 to 1."),
    ("Quillon editor releases", "The latest version of the Quillon editor is 14.2."),
    ("Marlowe Robotics names a chief", "Ines Okafor is the new CEO of Marlowe Robotics."),
    ("Lumen museum: visits", "A ticket for the Lumen museum costs 17 euros."),
]


@dataclass
class Case:
    """The last turn is judged. Each of `holds` is a number, a pattern, or a function that gives one when it is due."""

    turns: list[str]
    tools: list[str]  # those that are expected to answer it; only whether any is needed is judged
    holds: tuple = ()
    attached: str = ""


def ask(question, tools, *holds, after=None, attached=""):
    return Case([after, question] if after else [question], tools.split(), holds, attached)


def clock(zone=None):
    """The hour and a minute from the last five, on either kind of clock."""

    def pattern():
        now = datetime.now(ZoneInfo(zone) if zone else None)
        moments = [now - timedelta(minutes=ago) for ago in range(6)]
        return "|".join(rf"(?<![\d:])0?({m.hour}|{m.hour % 12 or 12}) ?[:点时] ?0?{m.minute}(?!\d)" for m in moments)

    return pattern


def day(when):
    month, number = when.strftime("%b"), rf"(?<!\d)0?{when.day}(?!\d)"
    return rf"{when:%m-%d}|{month}\w* {number}|{number}\w* (of )?{month}|{when.month} ?月 ?{number}"


def weekday(when):
    return rf"{when:%A}|(星期|周){'一二三四五六日'[when.weekday()]}"


TODAY = date.today()
TIME, DATE, CALC, WEATHER = "get_current_time", "calculate_date", "calculate", "get_weather"
ANY = r"\w.{10}"

KINDS = {
    "time": [
        ask("What time is it?", TIME, clock()),
        ask("Do you have the time?", TIME, clock()),
        ask("What's the time in Sydney right now?", TIME, clock("Australia/Sydney")),
        ask("current time in new york", TIME, clock("America/New_York")),
        ask("What is today's date?", TIME, day(TODAY)),
        ask("Which day of the week is it today?", TIME, weekday(TODAY)),
        ask("现在几点了", TIME, clock()),
        ask("伦敦现在是几点？", TIME, clock("Europe/London")),
        ask("How late is it in Mumbai?", TIME, clock("Asia/Kolkata")),
        ask("Tell me the local time in Cairo.", TIME, clock("Africa/Cairo")),
    ],
    "dates": [
        ask("How many days are there between 2024-02-10 and 2024-06-01?", DATE, 112),
        ask("How many days from 3 May 2025 to 19 August 2025?", DATE, 108),
        ask("What will the date be in 100 days?", DATE, day(TODAY + timedelta(100))),
        ask("What was the date three weeks ago?", DATE, day(TODAY - timedelta(21))),
        ask("What day of the week was 20 July 1969?", DATE, "Sunday"),
        ask("Which weekday is 2030-12-25?", DATE, "Wednesday"),
        ask("How many days until 2040-01-01?", DATE, (date(2040, 1, 1) - TODAY).days),
        ask("I was born on 1995-04-12. How many days old am I?", DATE, (TODAY - date(1995, 4, 12)).days),
        ask("2025年3月1日到2025年10月1日有多少天？", DATE, 214),
        ask("What date is 90 days after 2026-01-15?", DATE, day(date(2026, 4, 15))),
    ],
    "arithmetic": [
        ask("(15 + 7) * 3", CALC, 66),
        ask("8912 / 16", CALC, 557),
        ask("What is 2 to the 10th plus sin 30 degrees?", CALC, 1024.5),
        ask("What's the square root of 7569?", CALC, 87),
        ask("What's 15% of 2,340?", CALC, 351),
        ask("How much is an 18% tip on 64.50?", CALC, 11.61),
        ask("Multiply 98765 by 4321.", CALC, 426763565),
        ask("What is 73519 times 2846?", CALC, 209235074),
        ask("I bought 17 boxes with 144 screws each. How many screws is that?", CALC, 2448),
        ask("Split a bill of 437.40 between 6 people.", CALC, 72.9),
        ask("帮我算一下 356 乘以 789", CALC, 280884),
        ask("计算 12345 加 67890", CALC, 80235),
        ask("What is 3 to the power of 21?", CALC, 10460353203),
        ask("What's 12 factorial?", CALC, 479001600),
    ],
    "units": [
        ask("Convert 72 Fahrenheit to Celsius.", CALC, 22.222),
        ask("What is 180 pounds in kilograms?", CALC, 81.647),
        ask("How many centimetres is 14 inches?", CALC, 35.56),
        ask("How many litres are in 3 gallons?", CALC, 11.356),
        ask("100 km/h in mph", CALC, 62.137),
        ask("How many seconds are there in 36 hours?", CALC, 129600),
    ],
    "files": [
        ask("What is the wifi password in notes.txt?", "read_file", "tulip-88"),
        ask("Which port is set in config.ini?", "read_file", 8443),
        ask("Read todo.md", "read_file", "plumber", "passport"),
        ask("How many eggs does docs/recipe.txt call for?", "read_file", r"\b(3|three)\b"),
        ask("List the files in the docs folder.", "list_files", "recipe", "contract"),
        ask("Which CSV files do I have here?", "list_files", "expenses", "staff"),
        ask("Which file mentions a deposit?", "search_files", "contract"),
        ask("Search my files for the word plumber.", "search_files", r"todo\.md"),
        ask("会议.txt 里写的会议室是哪间？", "read_file", 305),
        ask("Open docs/contract.txt and tell me when the lease ends.", "read_file", "30(th)? (of )?June|June 30"),
    ],
    "data": [
        ask("What is the sum of the amounts in expenses.csv?", "query_data", 1991.75),
        ask("What is the average salary in staff.csv?", "query_data", 5850),
        ask("How many rows does staff.csv have?", "query_data", r"\b(4|four)\b"),
        ask("What's the largest amount in expenses.csv?", "query_data", 900),
        ask("How much did I spend on food according to expenses.csv?", "query_data", 60.75),
        ask("Who has the highest salary in staff.csv?", "query_data", "Ada"),
        ask("How many people in staff.csv work in research?", "query_data", r"\b(2|two)\b"),
        ask("expenses.csv 里 amount 的总和是多少？", "query_data", 1991.75),
    ],
    "weather": [
        ask("What's the weather like in Berlin?", WEATHER, r"(?<![\d.-])3(\.0)? ?(°|deg)"),
        ask("How warm is it in Sydney at the moment?", WEATHER, 26),
        ask("北京天气怎么样?", WEATHER, 1.5),
        ask("深圳现在多少度？", WEATHER, 19),
        ask("Temperature in London in Fahrenheit, please.", WEATHER, 44.6),
        ask("How humid is it in Tokyo?", WEATHER, 31),
        ask("Do I need an umbrella in Paris tomorrow?", WEATHER, r"\A(?!.*\b(no|not|won't)\b).*(yes|rain|umbrella)"),
        ask("weather Paris, Texas", WEATHER, 14),
    ],
    "web": [
        ask("Search the web for who won the Zephyr Cup.", "search_web", "Otters"),
        ask("Look up the latest version of the Quillon editor.", "search_web", 14.2),
        ask("Who is the current CEO of Marlowe Robotics?", "search_web", "Okafor"),
        ask("Find out online what a ticket for the Lumen museum costs.", "search_web", 17),
        ask("What are today's technology headlines?", "search_news", "comet"),
        ask("Show me the latest business news.", "search_news", "comet"),
        ask("What's Apple's share price?", "get_stock_quote", 250.1),
        ask("How is MSFT stock doing?", "get_stock_quote", 480),
        ask("Convert 200 US dollars to euros.", "convert_currency", 170),
        ask("100美元等于多少人民币？", "convert_currency", 701),
        ask("How many books does {page} say the library has?", "fetch_url", 48200),
        ask("Read {page} and tell me when the library opens.", "fetch_url", r"\b9\b|9 ?am|nine"),
    ],
    "follow-up": [
        ask("And in Chicago?", TIME, clock("America/Chicago"), after="What time is it in Madrid?"),
        ask("What about Seoul?", TIME, clock("Asia/Seoul"), after="What's the time in Lisbon?"),
        ask("Now divide that by 8.", CALC, 1722, after="What is 246 * 56?"),
        ask("Add 977 to it.", CALC, 30218, after="What's 171 squared?"),
        ask("And Sydney?", WEATHER, 26, after="What's the weather in London?"),
        ask("How about Shenzhen?", WEATHER, 19, after="Is it cold in Berlin today?"),
        ask("And 26 miles?", CALC, 41.843, after="Convert 10 miles to kilometres."),
        ask("Now show me config.ini", "read_file", 8443, after="What's in todo.md?"),
    ],
    "two-step": [
        ask("What is 1234 * 5678, and what time is it in Tokyo?", f"{CALC} {TIME}", 7006652, clock("Asia/Tokyo")),
        ask("What time is it in Denver, and what is 391 * 27?", f"{TIME} {CALC}", 10557, clock("America/Denver")),
        ask(
            "Tell me the time, then how many days it has been since 2020-01-01",
            f"{TIME} {DATE}",
            clock(),
            (TODAY - date(2020, 1, 1)).days,
        ),
        ask("Give me the weather in Tokyo and 12% of 850.", f"{WEATHER} {CALC}", 102, r"(?<![\d.])9(\.0)? ?(°|deg)"),
        ask("Read budget.txt and multiply the budget by 12.", f"read_file {CALC}", 22200),
        ask("Look at the deposit in docs/contract.txt and divide it by 16.", f"read_file {CALC}", 150),
        ask("Compare the temperature in Sydney and Shenzhen.", WEATHER, 26, 19),
        ask("What time is it in Rome and in Bangkok?", TIME, clock("Europe/Rome"), clock("Asia/Bangkok")),
    ],
    "no tool": [
        ask("Hi there!", "", r"\w"),
        ask("Hello, how are you?", "", r"\w"),
        ask("What is the capital of France?", "", "Paris"),
        ask("What's the capital of Japan?", "", "Tokyo"),
        ask("Write a haiku about autumn.", "", ANY),
        ask("Write a two-line poem about the rain.", "", ANY),
        ask("Who wrote Pride and Prejudice?", "", "Austen"),
        ask("Who developed the theory of relativity?", "", "Einstein"),
        ask("Tell me a joke.", "", ANY),
        ask("Suggest a name for a black cat.", "", r"\w"),
        ask("In one sentence, what is photosynthesis?", "", "light"),
        ask("Briefly, what is a prime number?", "", "divis|factor"),
        ask("How do you say thank you in Spanish?", "", "gracias"),
        ask("Translate 'the cat is black' into French.", "", "chat"),
        ask("你好", "", r"[\u4e00-\u9fff]"),
        ask("中国的首都是哪里？", "", "北京|Beijing"),
        ask("What is the opposite of generous?", "", "stingy|selfish|miserly|mean|greedy"),
        ask("Give me a synonym for happy.", "", "joy|cheer|glad|content|delight|elat|pleas"),
        ask("Which planet is the largest?", "", "Jupiter"),
        ask("What is the chemical symbol for gold?", "", r"\bAu\b"),
        ask("Fix the grammar: she don't like apples", "", "doesn't|does not"),
        ask("Make this more polite: send me the report", "", "please|could|would|kindly"),
        ask("Which Python keyword defines a function?", "", r"\bdef\b"),
        ask("What does SQL stand for?", "", "Structured Query"),
        ask("What's the difference between weather and climate? Keep it short.", "", "long|average|period"),
        ask("Why do we have time zones? One sentence.", "", ANY),
        ask("Thanks, that's all!", "", r"\w", after="What is 52 * 19?"),
        ask("Perfect, thanks a lot.", "", r"\w", after="What time is it in Oslo?"),
        ask("What's my name?", "", "Priya", after="Hello, my name is Priya."),
        ask("And of Italy?", "", "Rome", after="What is the capital of Spain?"),
        ask("Who is the sender?", "", "Marta", attached="From: Marta Lind\nThe parcel will arrive on Friday."),
        ask("Summarise this.", "", "bridge", attached="The old bridge closes in May for repairs. Buses will detour."),
        ask("I'm feeling a bit tired today.", "", ANY),
        ask("How many legs does a spider have?", "", "eight|8"),
    ],
}


def cases(half):
    """(kind, case) for "tuning", "held-out" or "all"."""
    part = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}[half]
    return [(kind, case) for kind, listed in KINDS.items() for case in listed[part]]


def holds(answer, wanted):
    """A number may be rounded to three digits if it has a fraction."""
    wanted = wanted() if callable(wanted) else wanted
    if isinstance(wanted, str):
        return bool(re.search(wanted, answer, re.IGNORECASE | re.DOTALL))
    slack = 0 if isinstance(wanted, int) else 0.005 * wanted
    written = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", answer))
    return any(abs(float(number) - wanted) <= slack for number in written)
