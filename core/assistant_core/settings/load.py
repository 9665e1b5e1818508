"""Merges the sources of settings: options, then the environment, then `.env`, then `config.toml`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.settings.dotenv import FolderEnv
from assistant_core.settings.schema import Settings
from assistant_core.settings.sources import ENVIRONMENT, Source, config_file, fields, from_variables
from assistant_core.wording import did_you_mean

PAIR = ("base_url", "api_key", "api_key_command")
ADDED_UP = ("allow", "deny")  # a higher source adds rules and never lifts one


def load_settings(options: Mapping[str, Any] | None = None, folder: Path | None = None) -> Settings:
    config = config_file()
    environment = from_variables(ENVIRONMENT, os.environ, config)
    given = Source("option", {name: value for name, value in (options or {}).items() if value not in (None, [])})
    sources = [given, environment, FolderEnv(folder or Path.cwd(), config).source(environment), config]

    values: Json = {}
    origins: dict[str, str] = {}
    paired = _endpoint_source(sources)
    for source in reversed(sources):
        for name, value in source.values.items():
            if name in PAIR and source is not paired:
                continue
            adds = name in ADDED_UP and isinstance(value, list) and isinstance(values.get(name), list)
            values[name] = values[name] + value if adds else value
            origins[name] = source.name
    try:
        return Settings.model_validate(_nested(values) | {"sources": origins})
    except ValidationError as error:
        raise UsageError(_explain(error, origins)) from None


def _endpoint_source(sources: list[Source]) -> Source | None:
    """The one source that gives both the endpoint and its key, so that no key goes to a host it was not meant for."""
    with_endpoint = (source for source in sources if "base_url" in source.values)
    with_key = (source for source in sources if source.values.keys() & PAIR)
    return next(with_endpoint, None) or next(with_key, None)


def _nested(values: Json) -> Json:
    tree: Json = {}
    for name, value in values.items():
        section, dot, field = name.partition(".")
        if not dot:
            tree[name] = value
        elif isinstance(tree.setdefault(section, {}), dict):
            tree[section][field] = value
    return tree


def _explain(error: ValidationError, origins: dict[str, str]) -> str:
    fault = error.errors()[0]
    name = ".".join(map(str, fault["loc"]))
    origin = next((source for key, source in origins.items() if f"{name}.".startswith(f"{key}.")), None)
    origin = origin or next((source for key, source in origins.items() if key.startswith(f"{name}.")), "the settings")
    if fault["type"] != "extra_forbidden":
        return f"The setting {name} (from {origin}) is wrong: {fault['msg'].removeprefix('Value error, ')}."
    advice = did_you_mean(name, fields(), "`assistant config --all` lists them.")
    return f"There is no setting named {name} (from {origin}).{advice}"
