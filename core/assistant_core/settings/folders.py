"""Where settings, data and downloads live."""

import os
from pathlib import Path

import platformdirs

NAME = "assistant"


def config_folder() -> Path:
    return _home() or platformdirs.user_config_path(NAME, appauthor=False)


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path(NAME, appauthor=False)


def cache_folder() -> Path:
    """For weights, which are too large to fetch again for each `ASSISTANT_HOME`."""
    return platformdirs.user_cache_path(NAME, appauthor=False)


def _home() -> Path | None:
    home = os.environ.get("ASSISTANT_HOME")
    return Path(home).expanduser().absolute() if home else None
