"""What `assistant doctor` tries. A check gives its verdict, or raises the error that a user would have met."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any, Literal, NamedTuple

from assistant_core import Agent, AssistantError, Context, Result
from assistant_core.events import ignore
from assistant_core.messages import Message, ToolCall
from assistant_core.models.choose import choose_model
from assistant_core.models.protocol import Request, complete
from assistant_core.settings.providers import EMBEDDED
from assistant_core.settings.schema import Settings
from assistant_tools.calculator import calculate
from assistant_tools.web.markets import currency, stocks
from assistant_tools.web.search import engines, news
from assistant_tools.web.service import Provider
from assistant_tools.web.weather import forecast

Outcome = tuple[Literal["ok", "note", "skipped", "FAILED"], str]
SAMPLE_FEEDS = ("en-world", "zh-world", "zh-technology")  # one for each publisher
PATIENCE = 180  # seconds; a local server may have to load its model first


class Check(NamedTuple):
    name: str
    run: Callable[[], Awaitable[Outcome]]
    is_spare: bool = False  # the user did not set it up, and another check of the same name can stand in for it


def checks_for(agent: Agent, online: bool) -> list[Check]:
    settings = agent.settings
    checks = [
        Check("Store", partial(_store, agent)),
        Check("Python sandbox", partial(_python, agent)),
        Check("Shell sandbox", partial(_shell, agent)),
    ]
    if online:
        checks += [*_services(settings), Check("Mail", partial(_mail, settings))]
    else:
        checks.append(Check("Web and mail", _skipped))
    checks.append(Check("Model", partial(_model, agent, settings.model)))
    if settings.fallback_model:
        checks.append(Check("Fallback model", partial(_model, agent, settings.fallback_model)))
    return checks


async def outcomes(checks: list[Check]) -> AsyncIterator[tuple[str, Outcome]]:
    """Runs them all at once, and reports them in order."""
    running = [(check, asyncio.create_task(_outcome(check))) for check in checks]
    for check, task in running:
        verdict, detail = await task
        if verdict == "FAILED" and check.is_spare:
            alike = await asyncio.gather(*(task for other, task in running if other.name == check.name))
            if "ok" in dict(alike):
                verdict, detail = "note", f"{detail} Another provider works."
        yield check.name, (verdict, detail)


async def _outcome(check: Check) -> Outcome:
    try:
        return await asyncio.wait_for(check.run(), PATIENCE)
    except AssistantError as error:
        return "FAILED", str(error)
    except TimeoutError:
        return "FAILED", f"No answer within {PATIENCE} s. Check the server's load and the connection."
    except Exception as error:  # a broken installation must not hide the other checks
        return "FAILED", f"{type(error).__name__}: {error}. Try installing assistant again."


async def _model(agent: Agent, name: str | None) -> Outcome:
    alone = agent.settings.model_copy(update={"fallback_model": None, "retries": 0})  # either would hide a failure
    async with aclosing(choose_model(name, alone, agent.store, agent.secrets)) as model:
        if model.name == EMBEDDED and name == EMBEDDED:
            return "FAILED", "The embedded model is not downloaded yet. Run: assistant ask -m local hello"
        question = Message("user", "What is 1234 * 5678? Use the calculator.")
        started = time.monotonic()
        reply = await complete(model, Request(agent.system, [question], [calculate.spec]))
        answered = f"{model.name} answered in {time.monotonic() - started:.1f} s"
    if reply.message.calls:
        return "ok", f"{answered} and called a tool."
    return "note", f'{answered} but called no tool. If it never does, set tool_calling = "prompted" or change models.'


def _services(settings: Settings) -> list[Check]:
    """Each provider on its own, since a chain would hide one that is down."""

    def check(name: str, provider: Provider[Any], is_spare: bool = False) -> Check:
        return Check(name, partial(_service, provider), is_spare)

    searchers = news.searchers(settings, engines.Query("weather", 1))
    feeds = [
        check("News", news.headlines(settings, category, language), is_spare=not is_own)
        for language in ("en", "zh")
        for category in news.CATEGORIES
        if (is_own := f"{language}-{category}" in settings.web.feeds) or f"{language}-{category}" in SAMPLE_FEEDS
    ]
    return [
        check("Weather", forecast.provider(settings, "Berlin")),
        *(check("Search", provider, is_spare=provider.fix == engines.OWN_PROVIDER) for provider in searchers),
        *feeds,
        *(check("Stocks", provider, is_spare=True) for provider in stocks.providers(settings, "AAPL")),
        check("Currency", currency.provider(settings, 1, "USD", "CNY")),
    ]


async def _service(provider: Provider[Any]) -> Outcome:
    answer = await provider.answer()
    if not answer or (isinstance(answer, Result) and not answer.summary):
        return "FAILED", f"{provider.name} found nothing for a question that has an answer. {provider.fix}"
    return "ok", provider.name


async def _mail(settings: Settings) -> Outcome:
    from assistant_tools.actions.smtp import connect

    if not settings.mail.host:
        return "skipped", "Not set up. Set SMTP_HOST, SMTP_USER and SMTP_PASSWORD to send mail."
    (await asyncio.to_thread(connect, settings)).close()
    return "ok", f"{settings.mail.host} took the connection. Nothing was sent."


async def _python(agent: Agent) -> Outcome:
    from assistant_tools.actions.python.running import run

    result = await run(_context(agent), "print(6 * 7)")
    return ("ok", "It runs code.") if result.content.strip() == "42" else ("FAILED", result.content)


async def _shell(agent: Agent) -> Outcome:
    from assistant_tools.actions.shell.confinement import describe

    description = describe(_context(agent))
    if description.startswith("Confined"):
        return "ok", description
    return "note", description + (" On Linux, install bubblewrap." if agent.settings.sandbox.confine else "")


async def _store(agent: Agent) -> Outcome:
    database = agent.store.database
    with database.writing() as connection:
        (state,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if state != "ok":
        return "FAILED", f"{database.path} is damaged ({state}). Move it away to start a new store."
    return "ok", str(database.path)


async def _skipped() -> Outcome:
    return "skipped", "--no-web was given."


def _context(agent: Agent) -> Context:
    return Context(agent, calculate, ToolCall("doctor", {}), ignore)
