"""`assistant config`: the settings and their sources."""

import json
import sys
from typing import Annotated

from typer import Option

from assistant_cli.session.options import Options, with_options

ALWAYS_SHOWN = ("model", "base_url", "api_key", "max_rounds")


@with_options("model")
def config(
    options: Options, everything: Annotated[bool, Option("--all", help="Show the defaults too.")] = False
) -> None:
    """Show the settings and where each comes from. Keys are masked."""
    from assistant_cli.running import reported
    from assistant_cli.session.opening import settings_for
    from assistant_cli.stdio.streams import write_columns
    from assistant_core.permissions.secrets import Secrets
    from assistant_core.settings.folders import config_folder, data_folder
    from assistant_core.settings.sources import fields

    with reported():
        settings = settings_for(options)
        values, secrets = settings.model_dump(mode="json"), Secrets(settings.secrets())
        values["variables"] = {name: str(key) for name, key in settings.variables.items() if name != "OPENAI_API_KEY"}
        rows = []
        for name in dict.fromkeys([*(fields() if everything else ALWAYS_SHOWN), *settings.sources]):
            section, _, field = name.partition(".")
            value = values[section].get(field) if field else values[section]
            if value is not None or section != "variables":
                text = "(not set)" if value is None else value if isinstance(value, str) else json.dumps(value)
                rows.append(
                    (name.removeprefix("variables."), settings.sources.get(name, "default"), secrets.mask(text))
                )
        write_columns(sys.stdout, [("SETTING", "FROM", "VALUE"), *rows])
        print(f"\nSettings file: {config_folder() / 'config.toml'}\nData folder:   {data_folder()}")
