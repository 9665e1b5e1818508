"""The building blocks of the settings' schema."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table in `config.toml`. Give each field a description: `assistant config` and the docs show it.

    The field `web.timeout` can also be set as `ASSISTANT_WEB_TIMEOUT`. A `SecretStr` is masked wherever it appears.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Variable:
    """Annotates a field that has a customary variable: `Annotated[SecretStr | None, Variable("TAVILY_API_KEY")]`."""

    def __init__(self, *names: str) -> None:
        self.names = names
