"""What a workflow is, and how it is read from YAML."""

import re
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator, model_validator

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.settings.sources import read_text

LARGEST_FILE = 5_000_000  # bytes
MOST_STEPS = 1000
MOST_ROWS = 1_000_000


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    id: str = Field(pattern=r"^[\w-]+$")
    tool: str | None = None
    arguments: dict[str, JsonValue] = Field({}, alias="with")
    keep: Literal["content", "summary"] = "content"  # what the model would get, or what the screen would show
    prompt: str | None = None
    role: str | None = None
    tools: list[str] | None = None
    answer_schema: dict[str, JsonValue] | None = Field(None, alias="schema")
    conditions: list[str] = Field([], alias="if")
    for_each: str | list[JsonValue] | None = None
    on_error: Literal["stop", "continue"] = "stop"
    repeatable: bool = False  # running it twice does no harm

    @field_validator("conditions", "tools", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.tool) == bool(self.prompt):
            raise ValueError("a step has either a `tool` or a `prompt`")
        if self.tool and (self.role or self.tools or self.answer_schema):
            raise ValueError("`role`, `tools` and `schema` go with a `prompt`")
        if self.prompt and self.arguments:
            raise ValueError("`with` goes with a `tool`")
        return self


class Workflow(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str
    description: str = ""
    inputs: dict[str, JsonValue] = {}  # the default of each; one without has to be given
    steps: list[Step] = Field(min_length=1, max_length=MOST_STEPS)
    output: JsonValue = None

    @field_validator("inputs", mode="before")
    @classmethod
    def _names_alone(cls, value: object) -> object:
        return dict.fromkeys(map(str, value)) if isinstance(value, list) else value

    def as_json(self) -> Json:
        return self.model_dump(by_alias=True, exclude_defaults=True)


class _Loader(yaml.SafeLoader):
    """Reads only JSON's scalars, so that `no`, `007`, `12:30` and `2027-01-02` stay as they were written."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):  # a few lines of them can stand for gigabytes
            raise yaml.MarkedYAMLError(problem="aliases are not read; use an input", problem_mark=self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{name}` is given twice", problem_mark=key.start_mark)
            seen.add(name)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]{0,18})",
    "float": r"-?(0|[1-9][0-9]{0,18})\.([0-9]{0,14}[1-9]|0)",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"({_pattern})\Z"), None)


def read_workflow(path: Path) -> Workflow:
    if path.stat().st_size > LARGEST_FILE:
        raise UsageError(f"{path} is over {LARGEST_FILE:,} bytes. Pass its data as an input: NAME=@FILE.")
    return parse_workflow(read_text(path) + "\n", path)


def parse_workflow(text: str, path: Path) -> Workflow:
    try:
        document = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = " Inside [ ] or { }, put a reference in quotes." if "flow" in (error.context or "") else ""
        raise UsageError(f"{path}{line} is not valid YAML: {error.problem}.{advice}") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # a wrong `!!tag` raises any of these
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict) or not isinstance(steps := document.get("steps"), list):
        raise UsageError(f"{path} is not a workflow: it needs a list of `steps`.")
    steps = [
        {"id": f"step{at}"} | _filled(step) if isinstance(step, dict) else step for at, step in enumerate(steps, 1)
    ]
    try:
        return Workflow.model_validate({"name": path.stem} | _filled(document) | {"steps": steps})
    except ValidationError as error:
        raise UsageError("\n  ".join([f"{path} cannot run:", *map(_explain, error.errors()[:10])])) from None


def _filled(mapping: Json) -> Json:
    """A key with nothing after it counts as absent, except for `if`: the step would then always run."""
    return {key: value for key, value in mapping.items() if value is not None or key == "if"}


def _explain(fault: Any) -> str:
    place, keys = list(fault["loc"]), Workflow.model_fields
    if place[0] == "steps" and len(place) > 1:
        place[:2], keys = [f"step {place[1] + 1}"], Step.model_fields
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        message = f"there is no such key. Use {', '.join(field.alias or name for name, field in keys.items())}"
    return f"{', '.join(map(str, place[:2]))}: {message}."
