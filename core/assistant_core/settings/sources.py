"""Reads one source of settings into flat names such as `web.timeout`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import get_origin

from pydantic.fields import FieldInfo

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.settings.folders import config_folder
from assistant_core.settings.providers import AZURE_ENDPOINT, KNOWN
from assistant_core.settings.schema import Settings
from assistant_core.settings.sections.section import Section, Variable
from assistant_core.text import decode

ENVIRONMENT = "environment"
PLACEHOLDER = re.compile(r"(sk-)?(your[-_ ].*|<.*>|x+|\.+|…|change[-_]?me|.*[-_ ]here)", re.IGNORECASE)


@dataclass
class Source:
    name: str
    values: Json = field(default_factory=dict)


@cache
def fields() -> dict[str, FieldInfo]:
    """Every setting by its flat name."""
    found: dict[str, FieldInfo] = {}
    for name, info in Settings.model_fields.items():
        if isinstance(info.annotation, type) and issubclass(info.annotation, Section):
            found |= {f"{name}.{inner}": inner_info for inner, inner_info in info.annotation.model_fields.items()}
        elif not info.exclude:
            found[name] = info
    return found


def variables_for(name: str) -> list[str]:
    """The environment variables that set a setting. Tables have none."""
    info = fields()[name]
    if get_origin(info.annotation) is dict:
        return []
    customary = [variable for note in info.metadata if isinstance(note, Variable) for variable in note.names]
    return ["ASSISTANT_" + name.replace(".", "_").upper(), *customary]


def from_variables(source: str, variables: Mapping[str, str | None], config: Source) -> Source:
    """The settings among some variables. `config` may name more variables, for the keys of its providers."""
    values: Json = {}
    for name, info in fields().items():
        given = (value.strip() for variable in variables_for(name) if (value := variables.get(variable)))
        if (value := next(given, "")) and not _is_placeholder(name, value):
            is_list = get_origin(info.annotation) is list
            values[name] = [item.strip() for item in value.split(",")] if is_list else value
    for variable in _key_variables(config):
        if (key := (variables.get(variable) or "").strip()) and not PLACEHOLDER.fullmatch(key):
            values[f"variables.{variable}"] = key
    if "base_url" in values:  # beside another endpoint, this is that endpoint's key and not OpenAI's
        values.pop("variables.OPENAI_API_KEY", None)
    if endpoint := variables.get(AZURE_ENDPOINT):
        values["providers.azure"] = {"base_url": endpoint.rstrip("/").removesuffix("/openai/v1") + "/openai/v1"}
    return Source(source, values)


def config_file() -> Source:
    path = config_folder() / "config.toml"
    if not path.is_file():
        return Source(str(path))
    import tomllib

    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    values: Json = {}
    for name, value in table.items():
        values |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    return Source(str(path), {name: value for name, value in values.items() if not _is_placeholder(name, value)})


def read_text(path: Path) -> str:
    try:
        return "\n".join(decode(path.read_bytes(), str(path)).text.splitlines())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _is_placeholder(name: str, value: object) -> bool:
    return name.endswith(("key", "password")) and isinstance(value, str) and bool(PLACEHOLDER.fullmatch(value))


def _key_variables(config: Source) -> list[str]:
    own = [value for name, value in config.values.items() if name.startswith("providers.") and isinstance(value, dict)]
    listed = (provider.get("key_variables") for provider in [*KNOWN.values(), *own])
    return [str(variable) for names in listed if isinstance(names, list) for variable in names]
