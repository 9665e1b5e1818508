"""Finds the figures that an answer got wrong when it copied them from a tool's result."""

import re
from collections.abc import Sequence
from decimal import Decimal
from difflib import SequenceMatcher

from assistant_core.models.guided.exchanges import Outcome, clipped

LIKENESS = 0.5  # of their digits, from which one figure is taken for a bad copy of another
SHORT_RESULT = 200
SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "万": 4, "亿": 8}
_FIGURE = re.compile(rf"([0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9])|[0-9]+)(\.[0-9]+)?(?: ?({'|'.join(SCALES)}))?")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)


def corrections(answer: str, outcomes: Sequence[Outcome], said: str) -> list[str]:
    """The lines of the results that the answer miscopied. A figure in `said`, or a rounding of one, is no miscopy."""
    known = set(figures_in(said))
    known |= {Decimal(int(hour) % 12 or 12) for hour in re.findall(r"\b([0-9]{1,2}):[0-9]{2}", said)}
    written = figures_in(_LIST_NUMBER.sub("", answer))
    wrong = [figure for figure in written if not any(rounds_to(source, figure) for source in known)]
    if wrong and outcomes and all(result.is_error for _, result in outcomes):
        return [f"{outcomes[-1].call.name} gave: an error, so the figures above are only the model's guess"]
    omitted = [
        (source, f"{call.name} gave: {clipped(line.strip(), SHORT_RESULT)}", len(result.content) <= SHORT_RESULT)
        for call, result in (outcomes if wrong else ())
        if not result.is_error
        for line in result.content.splitlines()
        for source in figures_in(line)
        if not any(rounds_to(source, figure) for figure in written)
    ]
    lines = []
    for figure in wrong if omitted else ():
        share, is_short, line = max((likeness(source, figure), short, line) for source, line, short in omitted)
        if share >= LIKENESS or is_short:
            lines.append(line)
    return list(dict.fromkeys(lines))


def figures_in(text: str) -> list[Decimal]:
    return [
        Decimal(f"{whole.replace(',', '')}{fraction}e{SCALES.get(scale, 0)}")
        for whole, fraction, scale in _FIGURE.findall(text)
    ]


def rounds_to(source: Decimal, figure: Decimal) -> bool:
    """Rounded or cut off at its last digit; a whole number's closing zeros may stand for rounding too."""
    _, digits, exponent = figure.as_tuple()
    zeros = len(digits) - max(len("".join(map(str, digits)).rstrip("0")), 2) if exponent == 0 else 0
    unit = Decimal(1).scaleb(int(exponent) + max(zeros, 0))
    return -unit / 2 <= source - figure < unit


def likeness(source: Decimal, figure: Decimal) -> float:
    return SequenceMatcher(None, f"{source:f}"[:60], f"{figure:f}"[:60]).ratio()
