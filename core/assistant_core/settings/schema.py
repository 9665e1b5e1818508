"""Every setting, with its default."""

from collections.abc import Iterator
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr

from assistant_core.settings.providers import Provider
from assistant_core.settings.roles import Role
from assistant_core.settings.sections.data import Data
from assistant_core.settings.sections.local import Local
from assistant_core.settings.sections.mail import Mail
from assistant_core.settings.sections.mcp import McpServer
from assistant_core.settings.sections.memory import Memory
from assistant_core.settings.sections.sandbox import Sandbox
from assistant_core.settings.sections.section import Section, Variable
from assistant_core.settings.sections.web import Web
from assistant_core.settings.sections.workflows import Workflows
from assistant_core.text import USUAL_ENCODINGS


class ToolLimits(Section):
    timeout: PositiveFloat | None = None
    cache: NonNegativeFloat | None = None
    rate: tuple[PositiveInt, PositiveFloat] | None = None


class Settings(Section):
    model: Annotated[str | None, Variable("MODEL_NAME")] = Field(None, description="NAME, PROVIDER:NAME or local")
    base_url: Annotated[str | None, Variable("OPENAI_BASE_URL")] = Field(
        None, description="An OpenAI-compatible server"
    )
    api_key: Annotated[SecretStr | None, Variable("OPENAI_API_KEY")] = Field(None, description="That server's key")
    api_key_command: str | None = Field(None, description="A shell command that prints the key")
    api: Literal["chat", "responses"] | None = Field(None, description="Which API to speak; found out if unset")
    tool_calling: Literal["native", "prompted"] | None = Field(None, description="Found out if unset")
    fallback_model: str | None = Field(None, description="Answers when the model cannot")
    providers: dict[str, Provider] = Field({}, description="Your own providers, and changes to the known ones")

    system: str | None = Field(None, description="Added to the system prompt")
    temperature: NonNegativeFloat | None = Field(None, description="Left to the server if unset")
    max_tokens: PositiveInt | None = Field(None, description="The longest reply")
    reasoning_effort: str | None = Field(None, description="For models that take it")
    context_window: PositiveInt | None = Field(None, description="In tokens; found out if unset")
    stream: bool = Field(True, description="Whether replies are requested as streams")
    retries: NonNegativeInt = Field(3, description="After a passing failure of the server")
    stall_timeout: PositiveFloat = Field(300, description="Seconds without progress before a request is given up")
    ca_bundle: Annotated[str | None, Variable("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")] = Field(
        None, description="A PEM file of the certificate authorities to trust"
    )
    debug: bool = Field(False, description="Log raw requests and replies, with keys masked")

    max_rounds: PositiveInt = Field(20, description="Rounds of tool calls in one turn")
    max_cost: NonNegativeFloat | None = Field(None, description="US dollars for one turn")
    max_result: int = Field(50_000, ge=500, description="Characters of one result that the model gets at once")
    allow: list[str] = Field([], description="Rules for calls that run unasked")
    deny: list[str] = Field([], description="Rules for calls that never run")
    limits: dict[str, ToolLimits] = Field({}, description="A tool's timeout, cache and rate")
    roles: dict[str, Role] = Field({}, description="Your own roles")
    mcp: dict[str, McpServer] = Field({}, description="MCP servers, by name")
    encodings: list[str] = Field(list(USUAL_ENCODINGS), description="The encodings that text may come in")

    web: Web = Field(default_factory=Web.model_construct)
    data: Data = Field(default_factory=Data.model_construct)
    mail: Mail = Field(default_factory=Mail.model_construct)
    sandbox: Sandbox = Field(default_factory=Sandbox.model_construct)
    memory: Memory = Field(default_factory=Memory.model_construct)
    local: Local = Field(default_factory=Local.model_construct)
    workflows: Workflows = Field(default_factory=Workflows.model_construct)

    # Filled in by the loader, and not settings themselves.
    variables: dict[str, SecretStr] = Field({}, exclude=True)  # each provider's key, by its variable's name
    sources: dict[str, str] = Field({}, exclude=True)  # where each value came from

    def secrets(self) -> Iterator[str]:
        """Every key and password that is known."""
        for secret in _secrets_in(self):
            password = urlsplit(secret).password if "://" in secret else None
            yield from (secret, password, unquote(password)) if password else (secret,)


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for item in dict(value).values():
            yield from _secrets_in(item)
