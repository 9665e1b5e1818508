"""Which folders' files the user has vouched for. Until then they are a stranger's."""

import json
from pathlib import Path

from assistant_core.errors import UsageError
from assistant_core.settings.folders import config_folder


def trust_of(folder: Path) -> bool | None:
    """The user's answer for this very folder, or None if they have not been asked."""
    return _answers().get(str(folder.resolve()))


def set_trust(folder: Path, trusted: bool) -> None:
    path = _path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps(_answers() | {str(folder.resolve()): trusted}, indent=1))
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Set ASSISTANT_HOME to a writable folder.") from None


def _path() -> Path:
    return config_folder() / "trusted.json"


def _answers() -> dict[str, bool]:
    try:
        return dict(json.loads(_path().read_bytes()))
    except OSError:
        return {}
    except (ValueError, TypeError):
        raise UsageError(f"{_path()} is damaged. Delete it, and run `assistant trust` where you need to.") from None
