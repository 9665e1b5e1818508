"""The line under an answer, and the bar for a long job."""

from rich.segment import Segment

from assistant_cli.terminal.lines import CYAN, DIM, Line, clip, styled
from assistant_cli.views.view import duration
from assistant_core import Agent
from assistant_core.events import Working

BAR_WIDTH = 20


def footer(agent: Agent, seconds: float) -> str:
    meter = agent.meter
    model = meter.requests[-1][0] if meter.requests else agent.model.name  # a fallback may have answered
    usage, cost = meter.usage, meter.cost
    about = "~" if usage.estimated else ""
    tokens = f"{about}{usage.input_tokens:,} in, {about}{usage.output_tokens:,} out"
    return " · ".join(filter(None, [model, tokens, about + money(cost) if cost else "", duration(seconds)]))


def money(dollars: float) -> str:
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:,.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"


def progress_bar(job: Working, width: int) -> Line:
    share = job.done / job.total
    size = min(BAR_WIDTH, width // 4)
    filled = int(share * size)
    bar = [Segment(" " + "━" * filled, CYAN), Segment("─" * (size - filled), DIM), Segment(f" {int(share * 100):2}%")]
    return [*clip(styled(job.label), width - size - 5), *bar]
