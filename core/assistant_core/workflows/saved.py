"""Workflows that go by a name, and making one from a conversation's last turn."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import yaml

from assistant_core.errors import UsageError
from assistant_core.events import Emit
from assistant_core.extensions.project import PROJECT_FOLDER, ProjectPath
from assistant_core.messages import Json, Message
from assistant_core.permissions.secrets import Secrets
from assistant_core.settings.folders import config_folder
from assistant_core.tooling.toolbox import FINDER, READER
from assistant_core.workflows.references import escaped

ONLY_FOR_A_MODEL = (FINDER, READER, "update_plan", "delegate")


def saved_workflows(folder: Path, emit: Emit) -> dict[str, Path]:
    """The user's own, and a trusted project's."""
    places = [config_folder() / "workflows"]
    if (project := ProjectPath(folder, f"{PROJECT_FOLDER}/workflows")).path not in places:
        places += project.if_trusted(emit)
    return {path.stem: path for place in places for path in sorted(place.glob("*.y*ml")) if path.is_file()}


def find_workflow(given: str, folder: Path, emit: Emit) -> Path:
    path = folder / Path(given).expanduser()
    if path.suffix and path.is_file():
        return path
    saved = saved_workflows(folder, emit)
    if given in saved or path.is_file():
        return saved.get(given, path)
    known = f"The saved ones are: {', '.join(saved)}." if saved else "Name a YAML file."
    raise UsageError(f"There is no workflow or file named {given}. {known}")


def save_last_turn(name: str, messages: Sequence[Message], secrets: Secrets) -> tuple[Path, int]:
    """Write the calls that worked in the last turn as a workflow. Returns its file and its number of steps."""
    if not re.fullmatch(r"[\w-]{1,64}", name):
        raise UsageError("Give the workflow a name of letters, digits, _ and -, as in /save-workflow morning.")
    steps = _steps(list(takewhile(lambda message: message.role != "user", reversed(messages)))[::-1])
    if not steps:
        raise UsageError("The last turn has no tool call that worked, so there is nothing to save.")
    question = next(message.content for message in reversed(messages) if message.role == "user")
    document: Json = {"description": " ".join(question.split())[:200], "steps": steps}
    document["output"] = "\n\n".join(f"${{steps.{step['id']}}}" for step in steps)
    path = config_folder() / "workflows" / f"{name}.yaml"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            yaml.safe_dump(secrets.mask_json(document), file, allow_unicode=True, sort_keys=False)
    except FileExistsError:
        raise UsageError(f"{path} is there already. Choose another name, or delete it.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return path, len(steps)


def _steps(turn: list[Message]) -> list[Json]:
    steps: list[Json] = []
    for at, message in enumerate(turn):
        results = takewhile(lambda later: later.role == "tool", turn[at + 1 :])
        worked = {result.call_id for result in results if not result.is_error}
        for call in message.calls:
            if call.id in worked and call.name not in ONLY_FOR_A_MODEL:
                earlier = sum(step["tool"] == call.name for step in steps)
                id = f"{call.name}-{earlier + 1}" if earlier else call.name
                steps.append({"id": id, "tool": call.name, "with": escaped(call.arguments)})
    return steps
