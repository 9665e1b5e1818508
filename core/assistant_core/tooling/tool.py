"""A tool is a typed function and a declaration of what it does to the world."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, get_args, overload

from pydantic_core import from_json

from assistant_core.errors import ToolError, UsageError
from assistant_core.messages import Json
from assistant_core.models.protocol import Example, ToolSpec
from assistant_core.tooling.schema import simplify
from assistant_core.tooling.signature import Signature

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

Effect = Literal["read", "network", "write", "irreversible"]
Function = Callable[..., Any]


@dataclass(eq=False)
class Tool:
    function: Function
    _: KW_ONLY
    name: str
    effect: Effect | None = None  # unknown, so the user is asked
    description: str = ""  # in place of the docstring
    schema: Json | None = None  # in place of the signature; the function then takes keyword arguments
    timeout: float | None = 120
    cache: float = 0  # for how many seconds a result is reused
    rate: tuple[int, float] | None = None  # at most so many calls in so many seconds
    private: bool = True  # its results are the user's own data; never so for a network tool
    together: bool = False  # it may lead to changes, so it overlaps only with calls of its own kind
    examples: Sequence[Example] = ()  # shown to small models
    offered: Callable[["Agent"], bool] | None = None  # for a tool that is of use only at times
    # These two take whichever of the tool's arguments they name, and `context`.
    needs: Function | None = None  # gives the `Need`s of a call
    preview: Function | None = None  # gives the text or `Detail` to show when the user is asked

    def __post_init__(self) -> None:
        if self.effect not in (None, *get_args(Effect)):
            raise UsageError(f"The effect of {self.name} is {self.effect!r}. Use {', '.join(get_args(Effect))}.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def changes_nothing(self) -> bool:
        return self.effect in ("read", "network")

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function)

    @cached_property
    def spec(self) -> ToolSpec:
        parameters = self.signature.schema if self.schema is None else simplify(self.schema)
        return ToolSpec(self.name, self.description or self.signature.description, parameters, self.examples)

    def validate(self, arguments: Json) -> Json:
        properties = self.spec.parameters["properties"]
        arguments = {name: _unquoted(value, properties.get(name, {})) for name, value in arguments.items()}
        try:
            return self.signature.validate(arguments) if self.schema is None else _check(arguments, self.schema)
        except ToolError as error:
            raise ToolError(f"Wrong arguments, so nothing ran. {error}. Call it as {self.usage}.") from None

    @property
    def usage(self) -> str:
        """The call in outline, such as `get_weather(location, unit?)`."""
        schema = self.spec.parameters
        names = (name if name in schema.get("required", ()) else f"{name}?" for name in schema["properties"])
        return f"{self.name}({', '.join(names)})"


def _unquoted(value: Any, schema: Json) -> Any:
    """Models often write a list or an object as a string of JSON."""
    if isinstance(value, str) and schema.get("type") in ("array", "object"):
        with suppress(ValueError):
            return from_json(value)
    return value


def _check(arguments: Json, schema: Json) -> Json:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    given = {
        name: value for name, value in arguments.items() if value is not None or name in schema.get("required", ())
    }
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())  # never fetches a reference
    if faults := [f"{fault.json_path}: {fault.message}" for fault in validator.iter_errors(given)]:
        raise ToolError("; ".join(faults))
    return given


class Declaration(TypedDict, total=False):
    """The keywords of `@tool`; `Tool` explains each."""

    name: str
    effect: Effect | None
    description: str
    timeout: float | None
    cache: float
    rate: tuple[int, float] | None
    private: bool
    together: bool
    examples: Sequence[Example]
    offered: Callable[["Agent"], bool]
    needs: Function
    preview: Function


@overload
def tool(function: Function, /, **declared: Unpack[Declaration]) -> Tool: ...
@overload
def tool(**declared: Unpack[Declaration]) -> Callable[[Function], Tool]: ...
def tool(function: Function | None = None, /, **declared: Unpack[Declaration]) -> Tool | Callable[[Function], Tool]:
    """Make a tool of a function, sync or async: `@tool` or `@tool(effect="read")`."""

    def declare(function: Function) -> Tool:
        named: Declaration = {"name": function.__name__, **declared}
        return Tool(function, **named)

    return declare(function) if function else declare
