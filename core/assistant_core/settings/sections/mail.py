"""The SMTP account that mail is sent from."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from assistant_core.settings.sections.section import Section, Variable


class Mail(Section):
    host: Annotated[str | None, Variable("SMTP_HOST", "SMTP_SERVER")] = Field(
        None, description="The SMTP server; send_email is offered once this is set"
    )
    port: Annotated[int | None, Variable("SMTP_PORT")] = Field(
        None, ge=1, le=65535, description='587 if unset, or 465 with security = "tls"'
    )
    user: Annotated[str | None, Variable("SMTP_USER", "SMTP_USERNAME")] = Field(None, description="The account's name")
    password: Annotated[SecretStr | None, Variable("SMTP_PASSWORD")] = Field(
        None, description="Its password, app password or authorisation code"
    )
    sender: Annotated[str | None, Variable("SMTP_FROM")] = Field(None, description="The From address; else the user")
    security: Literal["starttls", "tls", "none"] | None = Field(
        None, description="If unset: tls on port 465, else starttls, which only a server on this machine may lack"
    )
