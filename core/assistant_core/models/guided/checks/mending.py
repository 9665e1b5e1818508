"""Puts a tool's own number in place of what is plainly a bad copy of it, while the answer streams."""

import re
from collections.abc import Sequence
from decimal import Decimal

from assistant_core.models.guided.checks.figures import figures_in, likeness, rounds_to
from assistant_core.models.guided.exchanges import Outcome

FEWEST_DIGITS = 5  # a shorter number may well be like another by chance, as one year is like the next
NEAR_COPY = 0.8
_NUMBER = re.compile(r"[0-9]+(?:,[0-9]{3,})*(?:\.[0-9]+)?")
_UNFINISHED = re.compile(r"[0-9][0-9,.]*\Z")


class Mender:
    def __init__(self, outcomes: Sequence[Outcome], said: str) -> None:
        results = "\n".join(result.content for _, result in outcomes if not result.is_error)
        self._known = set(figures_in(said))
        self._uncopied = set(filter(_is_long, figures_in(results)))
        self._held = ""
        self.text = ""

    def feed(self, text: str, is_last: bool = False) -> str:
        """What can be shown by now. A number is held back until it is whole."""
        text = self._held + text
        unfinished = None if is_last else _UNFINISHED.search(text)
        end = unfinished.start() if unfinished else len(text)
        mended, self._held = _NUMBER.sub(lambda found: self._mended(found[0]), text[:end]), text[end:]
        self.text += mended
        return mended

    def _mended(self, written: str) -> str:
        figure = Decimal(written.replace(",", ""))
        if figure in self._uncopied:
            self._uncopied.remove(figure)  # from here on, a number that is like it is the model's own work
            return written if figures_in(written) == [figure] else f"{figure:,f}"  # as for 20,923,5074
        if not _is_long(figure) or any(rounds_to(source, figure) for source in self._known):
            return written
        alike = [source for source in self._uncopied if likeness(source, figure) >= NEAR_COPY]
        if len(alike) != 1 or self._may_be_worked_out(figure, alike[0]):
            return written
        return format(alike[0], ",f" if "," in written else "f")

    def _may_be_worked_out(self, figure: Decimal, source: Decimal) -> bool:
        return any(figure in (source + n, source - n, source * n) or figure * n == source for n in self._known)


def _is_long(figure: Decimal) -> bool:
    return len(figure.as_tuple().digits) >= FEWEST_DIGITS
