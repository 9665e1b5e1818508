from typing import TextIO

from assistant_cli.views.plain import PlainView
from assistant_cli.views.view import View
from assistant_core import Agent


def terminal_view(out: TextIO, agent: Agent, quiet: bool) -> View:
    return PlainView(out, quiet)
