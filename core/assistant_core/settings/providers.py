"""The providers that are known by name. Their differences are data."""

from typing import Literal

from pydantic import SecretStr

from assistant_core.settings.sections.section import Section


class Provider(Section):
    base_url: str = ""
    api_key: SecretStr | None = None
    api_key_command: str | None = None
    key_variables: list[str] = []
    model: str | None = None  # the default; without one, the first that the server lists
    api: Literal["chat", "responses"] = "chat"
    headers: dict[str, SecretStr] = {}
    quirks: list[str] = []  # known beforehand, which saves the refused request that would teach them
    context_window: int | None = None  # for when neither the server nor the price table tells


def _hosted(base_url: str, keys: str, model: str | None, **more: object) -> dict[str, object]:
    return {"base_url": base_url, "key_variables": keys.split(), "model": model, **more}


# In order of preference, when several have a key or are running.
KNOWN = {
    "openai": _hosted("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol", api="responses"),
    "azure": _hosted("", "AZURE_OPENAI_API_KEY", None, api="responses"),
    "deepseek": _hosted("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash", quirks=["needs_reasoning"]),
    "glm": _hosted("https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "glm-5.3"),
    "glm-cn": _hosted("https://open.bigmodel.cn/api/paas/v4", "ZHIPU_API_KEY ZHIPUAI_API_KEY", "glm-5.3"),
    "qwen": _hosted(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        "qwen-plus",
        context_window=128_000,
    ),
    "qwen-cn": _hosted(
        "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen-plus", context_window=128_000
    ),
    "kimi": _hosted(
        "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY MOONSHOTAI_API_KEY", "kimi-k3", quirks=["needs_reasoning_text"]
    ),
    "kimi-cn": _hosted(
        "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY MOONSHOTAI_API_KEY", "kimi-k3", quirks=["needs_reasoning_text"]
    ),
    "gemini": _hosted(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY GOOGLE_API_KEY",
        "gemini-flash-latest",
        quirks=["needs_signature"],
    ),
    "anthropic": _hosted("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-sonnet-5-5"),
    "mistral": _hosted(
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        "mistral-medium-latest",
        quirks=["short_ids", "no_reasoning", "drop:stream_options"],
    ),
    "groq": _hosted("https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b", quirks=["no_reasoning"]),
    "openrouter": _hosted("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openai/gpt-6-luna"),
    "ollama": _hosted("http://localhost:11434/v1", "OLLAMA_API_KEY", None, quirks=["spell_out"], context_window=4096),
    "lmstudio": _hosted("http://localhost:1234/v1", "LM_API_TOKEN LMSTUDIO_API_KEY", None),
    "vllm": _hosted("http://localhost:8000/v1", "VLLM_API_KEY", None),
    "llamacpp": _hosted("http://localhost:8080/v1", "LLAMA_API_KEY", None),
}
AZURE_ENDPOINT = "AZURE_OPENAI_ENDPOINT"
EMBEDDED = "local"


def is_embedded(model: str) -> bool:
    return model.partition(":")[0] == EMBEDDED


def all_providers(own: dict[str, Provider]) -> dict[str, Provider]:
    """The known providers with the user's changes, then the user's own."""
    known = {name: Provider.model_construct(None, **fields) for name, fields in KNOWN.items()}
    for name, changes in own.items():
        given = {field: getattr(changes, field) for field in changes.model_fields_set}
        known[name] = known[name].model_copy(update=given) if name in known else changes
    return known
