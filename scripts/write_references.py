"""Writes the generated parts of the manual: `python scripts/write_references.py`."""

import json
import re
from pathlib import Path

from pydantic_core import to_jsonable_python
from typer.main import get_command

from assistant_cli.app import build_app
from assistant_cli.repl.commands import COMMANDS
from assistant_core.settings.providers import all_providers
from assistant_core.settings.sources import fields, variables_for
from assistant_tools import builtin_tools

DOCS = Path(__file__).parents[1] / "docs"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def code(*texts):
    return ", ".join(f"`{text}`" for text in texts if text)


def leaves(command, path):
    if children := getattr(command, "commands", None):
        for name, child in children.items():
            yield from leaves(child, f"{path} {name}".strip())
    else:
        yield path, command


def commands():
    rows, options = [], {}
    for path, command in leaves(get_command(build_app()), ""):
        arguments = []
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                name = (parameter.metavar or parameter.name.upper()).strip("[]") + "..." * (parameter.nargs == -1)
                arguments.append(name if parameter.required else f"[{name}]")
            else:
                value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
                options.setdefault((", ".join(parameter.opts) + value, parameter.help or ""), []).append(path)
        rows.append([code(" ".join([path, *arguments])), command.help])
    option_rows = [[code(name), ", ".join(paths), help] for (name, help), paths in options.items()]
    return table(["Command", "Job"], rows) + "\n\n" + table(["Option", "Of", "Meaning"], option_rows)


def slash_commands():
    rows = [[code(f"/{c.name} {c.argument}".strip(), *(f"/{alias}" for alias in c.aliases)), c.help] for c in COMMANDS]
    return table(["Command", "Job"], rows)


def tools():
    rows = []
    for tool in builtin_tools():
        notes = [
            f"`{name}`: {'; '.join(filter(None, [schema.get('description'), ', '.join(schema.get('enum', []))]))}."
            for name, schema in tool.spec.parameters["properties"].items()
            if schema.keys() & {"description", "enum"}
        ]
        limits = [
            f"{tool.timeout:g} s" if tool.timeout else "",
            "{} calls in {:g} s".format(*tool.rate) if tool.rate else "",
            f"cached {tool.cache:g} s" if tool.cache else "",
        ]
        described = " ".join([tool.spec.description, *notes])
        rows.append([code(tool.usage), tool.effect or "", described, ", ".join(filter(None, limits))])
    return table(["Tool", "Effect", "What the model is told", "Limits"], rows)


def settings():
    rows = []
    for name, info in fields().items():
        default = to_jsonable_python(info.get_default(call_default_factory=True))
        shown = "" if default in (None, [], {}) else json.dumps(default, ensure_ascii=False)
        shown = code(shown) if len(shown) < 70 else "see `assistant config --all`"
        rows.append([code(name), shown, code(*variables_for(name)[1:]), info.description or ""])
    return table(["Setting", "Default", "Also from", "Meaning"], rows)


def providers():
    rows = [
        [
            code(name),
            provider.base_url or "from `AZURE_OPENAI_ENDPOINT`",
            code(*provider.key_variables),
            code(provider.model),
        ]
        for name, provider in all_providers({}).items()
    ]
    return table(["Name", "Address", "Key", "Default model"], rows)


PARTS = {part.__name__: part for part in (commands, slash_commands, tools, settings, providers)}


def refreshed(page):
    """The page with each `<!-- generated: NAME -->` part written anew."""
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{PARTS[found[2]]()}\n{found[3]}",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        if (new := refreshed(old := path.read_text(encoding="utf-8"))) != old:
            path.write_text(new, encoding="utf-8")
