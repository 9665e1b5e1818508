"""An exact calculator with units."""

from assistant_core import Result, Tool, tool


@tool(
    effect="read",
    private=False,
    examples=[
        ("What is 48 times 365?", {"expression": "48 * 365"}),
        ("Divide 91200 by 48.", {"expression": "91200 / 48"}),
        ("80的15%是多少？", {"expression": "15% of 80"}),
        ("A crate holds 24 bottles. How many are in 35 crates?", {"expression": "24 * 35"}),
        ("Rent is 310 a week. What does that come to in a year?", {"expression": "310 * 52"}),
        ("How many kilometres are 5 miles?", {"expression": "5 miles to km"}),
        ("(7 - 2) / 4", {"expression": "(7 - 2) / 4"}),
        ("Convert 30 Celsius to Fahrenheit", {"expression": "30 celsius to fahrenheit"}),
        ("Cosine of 60 degrees times the root of 2", {"expression": "cos(60 degrees) * sqrt(2)"}),
    ],
)
def calculate(expression: str) -> Result:
    """Exact arithmetic and unit conversion, such as 2^10 + sin(30°), 15% of 80, 5 miles to km."""
    from assistant_tools.calculator.parser import evaluate

    reading, answer = evaluate(expression)
    return Result(f"{reading} = {answer}", summary=answer)


TOOLS: list[Tool] = [calculate]
