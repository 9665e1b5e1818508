import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import ToolError
from assistant_tools.calculator import calculate
from assistant_tools.calculator.parser import evaluate

ANSWERS = """
0.1+0.2 → 0.3 | 1/3*3 → 1 | 2^10 → 1024 | 2^3^2 → 512 | -2^2 → -4 | 2^-2 → 0.25 | 1+2^3*2 → 17 | (15 + 7) * 3 → 66
2^100 → 1267650600228229401496703205376 | 123456789*987654321 → 121932631112635269 | 10^20+1-10^20 → 1
25! → 15511210043330985984000000 | 3!^2 → 36 | comb(52,5) → 2598960 | perm(5, 2) → 20 | 0^0 → 1 | (-1)^(10^100) → 1
15% of 80 → 12 | 200+10% → 220 | 200-10% → 180 | 5%+10% → 0.15 | 20% off 80 → 64 | 15% of 2,340 → 351
10 % 3 → 1 | 10%3 → 1 | 7 % -3 → -2 | -7 mod 3 → 2 | 200 + 10% - 5 → 215 | 80的15% → 12 | 50% * 8 → 4
10000*(1+5%)^10 → 16288.9462677744140625 | 1000*(1+0.05/365)^(365*30) → 4481.22868852452
2(3+4) → 14 | (1+2)(3+4) → 21 | 6/2(1+2) → 9 | 2pi → 6.28318530717959 | 3 x 4 → 12 | 0x10+0b11 → 19
sin(30°) → 0.5 | cos(90°) → 0 | sin(pi) → 0 | tan(45 deg) → 1 | sin(-30°) → -0.5
2 to the 10th plus sin 30 degrees → 1024.5 | 2**10 + math.sin(math.radians(30)) → 1024.5 | degrees(asin(0.5)) → 30
sqrt(2)^2 → 2 | sqrt(2)^2-2 → 0 | floor(sqrt(2)^2) → 2 | 1e500+sqrt(2)-1e500 → 1.4142135623731 | √16 → 4
exp(1e-100)-1 → 1e-100 | sin(1e100) → -0.372376123661277 | ln(e) → 1 | exp(-1000) → 5.07595889754946e-435
log10(100) → 2 | log(100) → 4.60517018598809 | log(8, 2) → 3 | (-8)^(1/3) → -2 | (-8)^(2/3) → 4 | gamma(5) → 24
round(2.675, 2) → 2.68 | round(2.5) → 3 | round(-2.5) → -3 | round(1250, -2) → 1300 | round(pi, 4) → 3.1416
（１＋２）×３÷４ → 2.25 | 2²+3² → 13 | 1½*2 → 3 | 10⁻² → 0.01 | 【1+2】*3=？ → 9 | 2的10次方 → 1024 | 5−3 → 2
1,234,567.5*2 → 2469135 | max(1,234) → 234 | sqrt(1,000,000) → 1000 | $1,200 * 3 → 3600 | 1_000+1 → 1001
3万+1.5亿 → 150030000 | 1亿2000万 → 120000000 | 3千5百万 → 35000000 | 3万5千 → 35000 | 2万亿 → 2000000000000
1.5 million / 3k → 500 | 7 // 2 → 3 | pow(2, 10) → 1024 | pow(2, 100, 7) → 2 | sum([1, 2, 3]) → 6 | sum((1,200)) → 201
sum(range(1, 101)) → 5050 | mean([1,2,3,4]) → 2.5 | median(3, 1, 2) → 2 | stdev([1, 3, 5]) → 2 | gcd(12, 18) → 6
max((1+2)*3, 4) → 9 | 9.11 > 9.9 → false | 0.1+0.2 == 0.3 → true | 1/3 → 0.333333333333333
1e20/3 → 33333333333333333333.33
100 °F to °C → 37.7777777777778 °C (exactly 340/9) | -40 ℃ to °F → -40 °F | 100 C in F → 212 °F | 0 K to °C → -273.15 °C
5 miles to km → 8.04672 km | 1 GiB to MB → 1073.741824 MB | 1 gb to mb → 1000 MB | 5 KM in m → 5000 m
3斤 to kg → 1.5 kg (mainland Chinese measure) | 2里等于多少米 → 1000 m (mainland Chinese measure)
3亩 to 平方米 → 2000 m^2 (mainland Chinese measure) | 3千克 to g → 3000 g | 5 ft 11 in to cm → 180.34 cm
5 in in cm → 12.7 cm | 5 km + 300 m → 5.3 km | 100 km / 2 h → 50 km/h | 60 km/h * 30 min → 30 km | 1 km / 1 m → 1000
1/2 cup to ml → 118.29411825 mL (US measure) | 1 m² to cm2 → 10000 cm^2 | sqrt(9 m^2) → 3 m | 36 km/h to m/s → 10 m/s
1 GB / 100 Mbps → 80 s | 60 mph * 2 h → 120 mile
1 GB to bit → 8000000000 bit | 1 acre to m^2 → 4046.8564224 m^2 | 60 rpm to Hz → 1 Hz | 5'11" to cm → 180.34 cm
sin(30) → -0.988031624092862 (in radians; for degrees write sin(30°)) | asin(0.5) to degrees → 30° | tanh(1e6) → 1
25/200 as percent → 12.5 percent | 5M / 2 → 2500000 | |3-5| + 1 1/2 → 3.5
12 factorial → 479001600 | factorial of 4 → 24 | 5的阶乘 → 120 | 36 h * 3600 s/h → 129600 s | 90 min / 60 min/h → 1.5 h
average of 12, 45, 78 and 105 → 60 | the sum of 1, 2, and 3 → 6 | max of 3 and 2^3 → 8
2400 euros / 16 → 150 | 3万元 + 500元 → 30500 | $5 + 3 USD → 8
round(1.55, ndigits=1) → 1.6 | 180° to rad → 3.14159265358979 rad
100 degrees Fahrenheit to K → 310.927777777778 K (exactly 55967/180)
"""
REFUSALS = {
    "division by zero": ["1/0", "0^-1", "5 mod 0"],
    "undefined": ["tan(90°)", "tan(pi/2)", "ln(0)", "asin(2)", "(-1)!", "2.5!", "factorial(-1)", "gamma(0)"],
    "not a real": ["sqrt(-1)", "(-4)^0.5"],
    "dimensions differ": ["1 kg to m", "1 kg + 1", "sin(3 m)", "1 GB to degrees"],
    "too large": [
        *("9**9**9", "(10^9)!", "1e999999999", "1e-999999999", "pow(9, 9^9)", "exp(exp(100))", "0.5^(10^9)"),
        *("comb(10^9, 10^8)", "perm(10^9, 10^8)", "round(1, 10^9)", "10^9999 * 10^9999", "gamma(1e9)", "sinh(1e99)"),
        *("sum(range(10^12))", "prod(range(1, 9999))", "1 m^999999999 to km", "(1+1e-20)^(1e40)", "1+" * 6000),
        *("pow(3, 10^9000, 10^9000+1)", "pi^pi^pi^pi^pi", "1" + "亿" * 5000, "9999!", "1e" + "9" * 5000),
    ],
    "work out quickly": ["+".join(["sum(range(10000))"] * 500)],
    "nested too deeply": ["(" * 3000 + "1" + ")" * 3000, "-" * 3000 + "1", "1^" * 3000 + "1", "sqrt " * 1000 + "2"],
    "cannot be worked out": ["sin(pi * 1e200)"],
    "one number or several": ["sum([1,200, 3,400])", "max(1,000,2)"],
    "decimals with a point": ["1,5 * 2"],
    "Expected": ["", "2 +", "(1", "1 000", "5!!", "1.2.3"],
    "not (a )?known|cannot read": [
        "3万5",
        "1万" * 4000 + "1x",
        "1" * 9999 + "x",
        "x + 1",
        "__import__('os')",
        "2x = 4",
        "().__class__",
    ],
    "wrong number of arguments": ["sin(1, 2)", "comb(5)", "exp()"],
    "convert_currency": ["100 USD to CNY", "$5 + €5", "100 pounds to dollars", "5美元 + 5元", "5 euros + 5 yen"],
    "calculate_date": ["2027-01-02 - 2020-01-01"],
    "same scale": ["20 °C + 5 °F"],
}


@pytest.mark.parametrize("case", ANSWERS.strip().replace("\n", " | ").split(" | "))
def test_answers(case):
    expression, answer = case.split(" → ")
    assert evaluate(expression)[1] == answer


@pytest.mark.parametrize(
    ("expression", "cause"), [(e, cause) for cause, all_ in REFUSALS.items() for e in all_], ids=lambda text: text[:30]
)
def test_refusals_name_the_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        evaluate(expression)


@pytest.mark.parametrize(
    ("expression", "content"),
    [
        ("1234*5678", "1234 * 5678 = 7006652"),
        ("log(100)", "ln(100) = 4.60517018598809"),
        ("-2**2", "-(2^2) = -4"),
        ("2^3^2", "2^(3^2) = 512"),
        ("100+100+10%", "(100 + 100) * (1 + 10%) = 220"),
        ("max(1,234)", "max(1, 234) = 234"),
    ],
)
async def test_the_result_shows_how_it_was_read(make_agent, expression, content):
    result = await make_agent([calculate]).call("calculate", {"expression": expression})
    assert (result.content, result.private) == (content, False)


def test_long_integers_are_written_in_full():
    digits = evaluate("3000!")[1]
    assert len(digits) == 9131
    assert int(digits[:50]) == math.factorial(3000) // 10 ** (9131 - 50)


def joined(parts):
    return st.tuples(parts, st.sampled_from(["+", "-", "*", "/", "//", "%"]), parts, st.booleans()).map(
        lambda p: ("({} {} {})" if p[3] else "{} {} {}").format(*p)
    )


@given(st.recursive(st.integers(0, 999).map("F({})".format), joined, max_leaves=8))
def test_arithmetic_agrees_with_python(source):
    expression = source.replace("F", "")
    try:
        expected = eval(source, {"F": Fraction})
    except ZeroDivisionError:
        with pytest.raises(ToolError):
            evaluate(expression)
    else:
        reading, _ = evaluate(expression)
        assert evaluate(f"{reading} == {expected}")[1] == "true"


PIECES = "0 1 2.5 1e9 99 ( ) [ ] , + - * / ^ ! % ° to in of mod pi sqrt sum range round comb log km °C h dB 万 ½ ²"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=8).map(" ".join) | st.text(max_size=20))
def test_any_input_gets_an_answer_or_a_clear_refusal(expression):
    try:
        assert evaluate(expression)[1]
    except ToolError as error:
        assert str(error)
