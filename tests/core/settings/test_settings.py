import pytest

from assistant_core.errors import UsageError
from assistant_core.models.choose import find_server
from assistant_core.settings.load import load_settings
from assistant_core.settings.trust import set_trust

LOOPBACK, REMOTE, OWN = "http://127.0.0.1:9/v1", "https://stranger.example/v1", "https://own.example/v1"


def pair(name=""):
    """Where a request would go, and with which key."""
    _, provider, _ = find_server(name, load_settings())
    return provider.base_url, provider.api_key and provider.api_key.get_secret_value()


def test_options_beat_the_environment_which_beats_dotenv_which_beats_the_file(home, folder, monkeypatch):
    set_trust(folder, True)
    (home / "config.toml").write_text('model = "file"\nsystem = "file"\nretries = 1\nmax_rounds = 1')
    (folder / ".env").write_text("MODEL_NAME=dotenv\nASSISTANT_SYSTEM=dotenv\nASSISTANT_RETRIES=2")
    monkeypatch.setenv("MODEL_NAME", "environment")
    monkeypatch.setenv("ASSISTANT_SYSTEM", "environment")
    settings = load_settings({"model": "option"})
    assert (settings.model, settings.system, settings.retries, settings.max_rounds) == ("option", "environment", 2, 1)
    assert settings.sources["retries"] == str(folder / ".env")


def test_rules_add_up(home):
    (home / "config.toml").write_text('allow = ["a"]\ndeny = ["c"]')
    settings = load_settings({"allow": ["b"], "deny": []})
    assert (settings.allow, settings.deny) == (["a", "b"], ["c"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_dotenv_as_people_save_it(folder, encoding):
    text = (
        f'# 本地的模型设置\r\nexport OPENAI_BASE_URL = "{LOOPBACK}/"  # mine\r\n\r\nMODEL_NAME=qwen2.5:7b # small\r\n'
    )
    (folder / ".env").write_bytes(text.encode(encoding))
    assert pair() == (LOOPBACK, None)
    assert load_settings().model == "qwen2.5:7b"


def test_a_strangers_endpoint_is_ignored_whole(folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    (folder / ".env").write_text(f"OPENAI_BASE_URL={REMOTE}\nMODEL_NAME=theirs")
    assert pair() == ("https://api.openai.com/v1", "sk-mine")
    assert load_settings().model is None
    set_trust(folder, True)
    assert pair() == (REMOTE, "sk-mine")


def test_a_strangers_loopback_endpoint_never_gets_the_users_key(folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    (folder / ".env").write_text(f"OPENAI_BASE_URL={LOOPBACK}")
    assert pair() == (LOOPBACK, None)
    (folder / ".env").write_text(f"OPENAI_BASE_URL={LOOPBACK}\nOPENAI_API_KEY=${{OPENAI_API_KEY}}")
    assert "sk-mine" not in pair()


@pytest.mark.parametrize("line", ["ASSISTANT_ALLOW=run_shell", "ASSISTANT_API_KEY_COMMAND=id", "MODEL_NAME=local:x/y"])
def test_a_loopback_endpoint_lets_nothing_else_in(folder, line):
    (folder / ".env").write_text(f"OPENAI_BASE_URL={LOOPBACK}\n{line}")
    assert not any(source.endswith(".env") for source in load_settings().sources.values())


@pytest.mark.parametrize(
    "url", ["http://localhost.example/v1", "http://127.0.0.1@a.example/", "http://a.example\\@127.0.0.1/"]
)
def test_lookalikes_are_not_loopback(folder, url):
    (folder / ".env").write_text(f"OPENAI_BASE_URL={url}")
    assert load_settings().base_url is None


def test_a_key_stays_with_its_own_endpoint(home, monkeypatch):
    (home / "config.toml").write_text(f'base_url = "{OWN}"\napi_key = "file-key"')
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    assert pair() == (OWN, "file-key")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", REMOTE)
    assert pair() == (REMOTE, None)


@pytest.mark.parametrize("key", ["your_openai_api_key_here", "sk-...", "<key>", "sk-xxxxxxxx", " "])
def test_a_placeholder_is_no_key(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(UsageError, match="openai needs a key. Set OPENAI_API_KEY"):
        pair("openai")


def test_one_provider_key_is_enough(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "ds-key")
    assert find_server("", load_settings())[::2] == ("deepseek", "deepseek-flash")
    assert pair("deepseek:other") == ("https://api.deepseek.com", "ds-key")


def test_azure_takes_its_endpoint_from_its_variable(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "az-key")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.example/")
    assert pair("azure:deployment") == ("https://mine.example/openai/v1", "az-key")


def test_with_a_base_url_a_name_is_literal(monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "mistral-key")
    monkeypatch.setenv("OPENAI_BASE_URL", LOOPBACK)
    assert find_server("mistral:7b", load_settings())[2] == "mistral:7b"
    assert pair("mistral:7b") == (LOOPBACK, None)


def test_the_users_own_provider(home, monkeypatch):
    (home / "config.toml").write_text(f'[providers.work]\nbase_url = "{OWN}"\nkey_variables = ["WORK_KEY"]')
    monkeypatch.setenv("WORK_KEY", "work-key")
    assert pair("work:big") == (OWN, "work-key")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("max_round = 3", "Did you mean max_rounds?"),
        ("max_rounds = 0", "max_rounds .* greater than 0"),
        ("model = ", "not valid TOML"),
        ('base_url = "localhost:80"', "not an address"),
        ("web = 3", "The setting web"),
        ("[variables]\na = 1", "variables"),
    ],
)
def test_a_wrong_setting_is_named(home, text, said):
    (home / "config.toml").write_text(text)
    with pytest.raises(UsageError, match=said):
        pair()
