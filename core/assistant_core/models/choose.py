"""From a model's name and the settings to a model."""

import re
from urllib.parse import urlsplit

from assistant_core.errors import NoModel, UsageError
from assistant_core.models.calling import ToolCalling
from assistant_core.models.fallback import WithFallback
from assistant_core.models.protocol import Model
from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.discovery import model_entries
from assistant_core.models.wire.server import ServerModel
from assistant_core.network import is_loopback
from assistant_core.permissions.secrets import Secrets
from assistant_core.settings.providers import AZURE_ENDPOINT, KNOWN, Provider, all_providers, is_embedded
from assistant_core.settings.schema import Settings
from assistant_core.storage.store import Store

PROBE_SECONDS = 0.5
WAYS_TO_A_MODEL = (
    "Use `-m local` for the embedded model, or set OPENAI_API_KEY (with OPENAI_BASE_URL and MODEL_NAME for "
    "another server) or a provider's key such as DEEPSEEK_API_KEY."
)


def choose_model(name: str | None, settings: Settings, store: Store, secrets: Secrets) -> Model:
    model = _open(name or settings.model or "", settings, store, secrets)
    if settings.fallback_model:
        return WithFallback(model, _open(settings.fallback_model, settings, store, secrets))
    return model


def _open(name: str, settings: Settings, store: Store, secrets: Secrets) -> Model:
    if not is_embedded(name) and (found := find_server(name, settings)):
        provider_name, provider, model = found
        server = ServerModel(Connection(provider, settings, secrets), model, store, provider_name)
        return ToolCalling(server, prompted=settings.tool_calling == "prompted")

    from assistant_core.models.embedded.model import is_downloaded, open_embedded

    if is_embedded(name) or (not name and is_downloaded()):
        return open_embedded(name.partition(":")[2], settings, secrets)
    if name:
        raise UsageError(f"There is no key or server for the model {name!r}. {WAYS_TO_A_MODEL}")
    raise NoModel(f"No model is set up. {WAYS_TO_A_MODEL}")


def find_server(name: str, settings: Settings) -> tuple[str, Provider, str | None] | None:
    """The provider's name, the provider with its key, and the model's name there."""
    providers = {key: _with_key(key, provider, settings) for key, provider in all_providers(settings.providers).items()}
    prefix, _, rest = name.partition(":")
    # With a base URL, `mistral:7b` is that server's own spelling and names no provider.
    if prefix in providers and (not settings.base_url or prefix not in KNOWN):
        return _checked(prefix, providers[prefix], rest)
    if settings.base_url:
        return _checked("", _at_base_url(settings, providers), name)
    for provider_name, provider in providers.items():
        if provider.api_key or provider.api_key_command:
            return _checked(provider_name, provider, name)
    for provider_name, provider in providers.items():
        if is_loopback(provider.base_url) and _serves_models(provider.base_url):
            return _checked(provider_name, provider, name)
    return None


def _with_key(name: str, provider: Provider, settings: Settings) -> Provider:
    if provider.api_key or provider.api_key_command:
        return provider
    if name == "openai" and not settings.base_url:
        return provider.model_copy(update={"api_key": settings.api_key, "api_key_command": settings.api_key_command})
    keys = (settings.variables[variable] for variable in provider.key_variables if variable in settings.variables)
    return provider.model_copy(update={"api_key": next(keys, None)})


def _at_base_url(settings: Settings, providers: dict[str, Provider]) -> Provider:
    """The user's endpoint, with what is known of it if it is a provider's."""
    url = re.sub(r"(/chat/completions|/responses)?/*(?=\?|$)", "", settings.base_url or "")
    same = (provider for provider in providers.values() if provider.base_url == url.replace("127.0.0.1", "localhost"))
    known = next(same, Provider.model_construct())
    paired = {"api_key": settings.api_key, "api_key_command": settings.api_key_command}
    return known.model_copy(update={"base_url": url} | (paired if any(paired.values()) else {}))


def _checked(name: str, provider: Provider, model: str) -> tuple[str, Provider, str | None]:
    url = provider.base_url
    if not url:
        raise UsageError(f"{name} has no address. Set {AZURE_ENDPOINT if name == 'azure' else 'its base_url'}.")
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_address = False
    if not is_address:
        raise UsageError(f"The base URL {url!r} is not an address. Write it like http://localhost:11434/v1.")
    if name and provider.key_variables and not (provider.api_key or provider.api_key_command or is_loopback(url)):
        raise UsageError(f"{name} needs a key. Set {provider.key_variables[0]} in the environment or in .env.")
    if name == "azure" and not (model or provider.model):
        raise UsageError("Azure needs your deployment's name: -m azure:NAME.")
    return name, provider, model or provider.model


def _serves_models(url: str) -> bool:
    import httpx2

    try:
        return bool(model_entries(httpx2.get(f"{url}/models", timeout=PROBE_SECONDS, trust_env=False).json()))
    except (httpx2.HTTPError, ValueError):
        return False
