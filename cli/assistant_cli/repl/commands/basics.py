"""The commands that every chat has."""

from typing import TYPE_CHECKING

from markdown_it import MarkdownIt

from assistant_cli.repl.commands.command import Command
from assistant_cli.repl.replay import whole_turn
from assistant_cli.session.question import Question
from assistant_cli.terminal.desktop import copy, page
from assistant_cli.terminal.footer import money
from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.window import fullness
from assistant_core.errors import AssistantError, UsageError
from assistant_core.models.protocol import Model
from assistant_core.settings.providers import EMBEDDED, is_embedded
from assistant_core.wording import did_you_mean

if TYPE_CHECKING:
    from assistant_cli.repl.chat import Chat

KEYS = [
    ("Ctrl-J, Alt-Enter", "Start a new line."),
    ("Tab", "Complete a command, its argument, or @path to attach a file."),
    ("↑, Ctrl-R", "Recall or search earlier messages."),
    ("Ctrl-G", "Write in $EDITOR."),
    ("Ctrl-C, Esc", "Stop the answer. At the prompt, Ctrl-C drops the line."),
    ("Ctrl-D", "Leave."),
]


async def show_help(chat: "Chat", _: str) -> None:
    from assistant_cli.repl.commands import COMMANDS

    rows = []
    for command in COMMANDS:
        also = f" Also {', '.join(f'/{alias}' for alias in command.aliases)}." if command.aliases else ""
        rows.append((f"/{command.name} {command.argument}".strip(), command.help + also))
    chat.table(["", ""], [*rows, ("", ""), *KEYS])


async def reset(chat: "Chat", _: str) -> None:
    chat.agent.conversation = Conversation(chat.agent.store, saved=chat.agent.conversation.saved)
    chat.say("Started a new conversation.")


async def leave(chat: "Chat", _: str) -> None:
    chat.is_over = True


async def switch_model(chat: "Chat", name: str) -> None:
    agent, before = chat.agent, chat.agent.model
    if not name:
        chat.say(f"The model is {before.name}. /model NAME switches to another; Tab lists them.")
        return
    agent.model = name
    try:
        chat.say(f"The model is now {agent.model.name}.")
    except AssistantError:
        agent.model = before
        raise
    listed = chat.models.get(before.name) or await _listed(before)
    is_on_this_server = agent.model.name.rpartition(":")[2] == name and not is_embedded(name)
    if is_on_this_server and listed and name not in listed:
        chat.say(f"The server does not list it.{did_you_mean(name, listed)}")


async def model_names(chat: "Chat") -> list[str]:
    model = chat.agent.model
    if model.name not in chat.models:
        chat.models[model.name] = await _listed(model)  # no server should be asked at each key
    return list(dict.fromkeys([*chat.models[model.name], EMBEDDED]))


async def _listed(model: Model) -> list[str]:
    try:
        return await model.models()
    except AssistantError:  # not every server lists its models
        return []


async def switch_tools(chat: "Chat", argument: str) -> None:
    agent, tools = chat.agent, chat.agent.tools
    words = argument.replace(",", " ").split()
    if not words:
        usable = tools.usable(agent)
        listed = [tool for tool in tools if tool.name in usable or tool.name in tools.off]
        rows = [(t.name, "on" if t.name in usable else "off", t.spec.description.partition("\n")[0]) for t in listed]
        chat.table(["", "", ""], rows)
        chat.say("/tools off NAME and /tools on NAME switch them." if rows else "There are no tools in this chat.")
        return
    wish = words.pop(0).lower() if words[0].lower() in ("on", "off") else ""
    named = tools.matching(words or ["*"], "/tools")
    tools.off = {"on": tools.off - named, "off": tools.off | named, "": tools.off ^ named}[wish]
    on = named & tools.usable(agent).keys()
    hidden = "Not offered, because of an option, role or rule, or for want of anything to work on"
    for label, names in [("On", on), ("Off", named & tools.off), (hidden, named - on - tools.off)]:
        if names:
            chat.say(f"{label}: {', '.join(sorted(names))}.")


async def tool_names(chat: "Chat") -> list[str]:
    return ["on", "off", *(tool.name for tool in chat.agent.tools)]


async def retry(chat: "Chat", _: str) -> None:
    asked = chat.agent.conversation.take_back()
    if asked is None:
        raise UsageError("There is no question to ask again yet.")
    await chat.turn(Question(asked.content, asked.attachments, asked.typed))


async def copy_answer(chat: "Chat", part: str) -> None:
    said = (message.content for message in reversed(chat.agent.conversation.last_turn) if message.role == "assistant")
    text = next(filter(None, said), None)
    if text is None:
        raise UsageError("There is no answer to copy yet.")
    if part:
        blocks = [token.content for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block")]
        by_name = {str(number): block for number, block in enumerate(blocks, 1)}
        if (text := by_name.get("1" if part.lower() == "code" else part)) is None:
            raise UsageError(f"/copy N takes the Nth code block, and the last answer has {len(blocks) or 'none'}.")
    chat.say(await copy(text.rstrip("\n"), chat.view.screen))


async def show_usage(chat: "Chat", _: str) -> None:
    meter = chat.agent.meter
    spent = [("Last turn", meter.usage, meter.cost), ("This run", meter.total_usage, meter.total_cost)]
    rows = []
    for label, usage, cost in spent:
        counts = (usage.input_tokens, usage.cached_tokens, usage.output_tokens)
        about = "~" if usage.estimated else ""
        rows.append([label, *(f"{about}{count:,}" for count in counts), "not known" if cost is None else money(cost)])
    chat.table(["", "Tokens in", "Cached", "Tokens out", "Cost"], rows)
    used, window = fullness(chat.agent)
    chat.say(f"The conversation takes about {used:,} tokens{f' of {window:,}' if window else ''}.")


async def show_last(chat: "Chat", _: str) -> None:
    lines = whole_turn(chat.agent.conversation.last_turn, chat.view)
    if not lines:
        raise UsageError("There is no turn to show yet.")
    with chat.view.paused():
        was_paged = chat.keyboard is not None and await page(lines, chat.view.screen, chat.keyboard)
    if not was_paged:
        chat.view.print(lines)


COMMANDS = [
    Command("help", "List the commands and keys.", show_help, aliases=("?",)),
    Command("reset", "Start a new conversation.", reset, aliases=("clear", "new")),
    Command("quit", "Leave.", leave, aliases=("exit", "q")),
    Command("model", "Show the model, or switch to another.", switch_model, "[NAME]", choices=model_names),
    Command("tools", "List the tools, or switch some.", switch_tools, "[on|off NAME…]", choices=tool_names),
    Command("retry", "Ask the last question again.", retry),
    Command("copy", "Copy the last answer, or its Nth code block.", copy_answer, "[N]"),
    Command("usage", "Show tokens, cost and the size of the context.", show_usage),
    Command("last", "Page through the last turn, with nothing folded.", show_last),
]
