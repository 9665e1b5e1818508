"""Tools that run code, send mail and make calendar events."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from assistant_core import Context, Result, ToolError, tool
from assistant_core.permissions.needs import Need

# Models give one item where a list is asked for, and the other way round.
Addresses = Annotated[str, BeforeValidator(lambda given: ",".join(map(str, given)) if type(given) is list else given)]
Paths = Annotated[list[str], BeforeValidator(lambda given: [*filter(None, [given])] if type(given) is str else given)]


@tool(
    effect="read",
    private=False,  # unless it reads a file
    examples=[
        ("Use Python to add up the squares below 100", {"code": "print(sum(n * n for n in range(100)))"}),
        ("用 Python 数一下 notes.txt 有多少个词", {"code": "print(len(open('notes.txt').read().split()))"}),
    ],
)
async def run_python(context: Context, code: str) -> Result:
    """Run Python in a sandbox and get what it prints. Can read files. No pandas, numpy, network or writing."""
    from assistant_tools.actions.python import running

    return await running.run(context, code)


def _command_needs(command: str) -> list[Need]:
    if not command.strip() or "\0" in command:
        raise ToolError("Give a command, with no NUL character in it.")
    return [Need("shell", command)]


def _command_preview(context: Context, command: str) -> str:
    from assistant_tools.actions.shell import running

    return running.preview(context, command)


@tool(
    effect="irreversible",
    needs=_command_needs,
    preview=_command_preview,
    examples=[("Run git status", {"command": "git status"}), ("磁盘还剩多少空间?", {"command": "df -h"})],
)
async def run_shell(context: Context, command: str) -> Result:
    """Run a shell command in the working folder."""
    from assistant_tools.actions.shell import running

    return await running.run(context, command)


def _mail_needs(context: Context, to: str, cc: str, attachments: list[str]) -> list[Need]:
    from assistant_tools.actions.letter import recipients

    files = [Need("read", str(context.path(path))) for path in attachments]
    return [*(Need("mail", address) for address in recipients(f"{to},{cc}")), *files]


def _mail_preview(context: Context, to: str, subject: str, body: str, cc: str, attachments: list[str]) -> str:
    from assistant_tools.actions import letter

    return letter.preview(letter.compose(context, to, subject, body, cc, attachments))


@tool(
    effect="irreversible",
    private=False,
    rate=(20, 3600),
    offered=lambda agent: bool(agent.settings.mail.host),
    needs=_mail_needs,
    preview=_mail_preview,
    examples=[("Tell ann@example.com I am late", {"to": "ann@example.com", "subject": "Late", "body": "I am late."})],
)
def send_email(
    context: Context,
    to: Addresses,
    subject: str,
    body: str,
    cc: Addresses = "",
    attachments: Paths = [],  # noqa: B006  (validation copies it)
) -> Result:
    """Send an email. Separate addresses with commas."""
    from assistant_tools.actions import letter, smtp

    return smtp.send(context, letter.compose(context, to, subject, body, cc, attachments))


def _event_needs(context: Context, title: str) -> list[Need]:
    from assistant_tools.actions.event import path_for

    return [Need("write", str(path_for(context, title)))]


def _event_preview(title: str, start: str, end: str, timezone: str, location: str, description: str) -> str:
    from assistant_tools.actions.event import Event

    return Event.of(title, start, end, timezone, location, description).describe()


@tool(
    effect="write",
    private=False,
    needs=_event_needs,
    preview=_event_preview,
    examples=[("Dentist on 5 March 2027 at 3 pm", {"title": "Dentist", "start": "2027-03-05 15:00"})],
)
def create_event(
    context: Context,
    title: str,
    start: Annotated[str, Field(description="YYYY-MM-DD HH:MM, or a date for all day")],
    end: str = "",
    timezone: str = "",
    location: str = "",
    description: str = "",
) -> Result:
    """Save a calendar event as an .ics file."""
    from assistant_tools.actions.event import Event, path_for

    return Event.of(title, start, end, timezone, location, description).save(context, path_for(context, title))


TOOLS = [run_python, run_shell, send_email, create_event]
