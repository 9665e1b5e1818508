"""Tells the user why a request failed for good, and what to do about it."""

from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.failures import Failure, Unreachable


def explain(failure: Failure, connection: Connection, provider_name: str, model: str) -> str:
    url, provider, said = connection.url, connection.provider, connection.secrets.mask(failure.message)
    if isinstance(failure, Unreachable):
        if failure.says("certificate"):
            return f"Cannot trust {url}: {said}. Name your certificate authority's file in SSL_CERT_FILE."
        return f"Cannot reach {url}: {said}. Check the address, that the server runs, and any proxy."
    if failure.kind == "key":
        trouble = "refused the key" if provider.api_key or provider.api_key_command else "needs a key"
        own_variable = provider_name and next(iter(provider.key_variables), "")
        where = own_variable or "OPENAI_API_KEY (api_key in config.toml) in the same place as the base URL"
        return f"{url} {trouble} ({failure.status}): {said}. Set {where}."
    if failure.kind == "billing":
        return f"{url} says that the account is out of credit or quota: {said}. Check its billing."
    if failure.kind == "model":
        return f"{url} has no model {model!r}: {said}. Name another with -m or MODEL_NAME."
    if failure.status in (404, 405, 415):
        return f"{url} does not answer as a model server ({said}). Check the base URL; most end in /v1."
    status = f" ({failure.status})" if failure.status not in (None, 200) else ""
    wait = f" It asks for a wait of {failure.retry_after:.0f} s." if failure.retry_after else ""
    later = " Try again later, or set fallback_model." if failure.kind == "passing" else ""
    return f"{model or url} failed{status}: {said}.{wait}{later}"
