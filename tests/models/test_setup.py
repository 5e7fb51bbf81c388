"""Keys, addresses, the default model, and the commands that look after them."""

import json
import os

import pytest

from tests.scripted import Scripted
from toolcrib.models import providers
from toolcrib.models.client import Models
from toolcrib.spec import CribError

KEY = "sk-0123456789abcdefghij"
OPENAI = providers.PROVIDERS["openai"].url
ELSEWHERE = "http://elsewhere.invalid/v1"


@pytest.fixture(autouse=True)
def nothing_local(monkeypatch):
    """The local servers are looked for at an address that is ours, and closed."""
    with Scripted() as gone:
        for name in ("OLLAMA_BASE_URL", "LLAMACPP_BASE_URL"):
            monkeypatch.setenv(name, gone.url)
    for name in [name for name in os.environ if name.endswith("_KEY")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("name", "env", "dotenv", "pair"),
    [
        ("openai", {}, {}, (OPENAI, KEY)),
        ("openai", {"OPENAI_KEY": "env"}, {}, (OPENAI, "env")),
        ("openai", {}, {"OPENAI_BASE_URL": ELSEWHERE}, (OPENAI, KEY)),
        ("openai", {"OPENAI_BASE_URL": ELSEWHERE}, {"OPENAI_API_KEY": "crib"}, (ELSEWHERE, "")),
        ("openai", {"OPENAI_BASE_URL": f"{OPENAI}/"}, {}, (OPENAI, KEY)),
        ("compatible", {"OPENAI_API_KEY": "env"}, {"OPENAI_BASE_URL": ELSEWHERE}, (ELSEWHERE, "")),
        ("compatible", {}, {"OPENAI_BASE_URL": ELSEWHERE, "OPENAI_API_KEY": "crib"}, (ELSEWHERE, "crib")),
        ("compatible", {"OPENAI_BASE_URL": ELSEWHERE, "OPENAI_API_KEY": "env"}, {}, (ELSEWHERE, "env")),
    ],
)
def test_a_key_goes_only_to_the_address_that_it_came_with(name, env, dotenv, pair):
    providers.log_in("openai", OPENAI, KEY, os.environ)
    assert providers.endpoint(name, {**os.environ, **env}, dotenv)[1:3] == pair


def test_names():
    assert [providers.recognise(name) for name in ("o3-mini", "ollama:qwen3:8b", "notes", "other:x")] == [
        *("openai:o3-mini", "ollama:qwen3:8b", None, None)
    ]
    with pytest.raises(CribError, match="Did you mean anthropic"):
        providers.full_name("antropic:x")


def test_with_nothing_set_up_it_says_what_to_do():
    with pytest.raises(CribError, match=r"no model is set up\n.*\n +toolcrib login openai"):
        _ = Models(os.environ).default


def test_a_broken_key_is_refused_without_being_shown():
    with Scripted() as server, pytest.raises(CribError, match=r"^the key for compatible \(from environment\) has a"):
        models = Models({**os.environ, **server.env, "OPENAI_API_KEY": "sk-one\ntwo"})
        models.names(models.endpoint("compatible"))


def test_a_key_is_enough():
    assert Models({**os.environ, "ANTHROPIC_API_KEY": KEY}).default.startswith("anthropic:claude-")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "provider"),
    [("OLLAMA_BASE_URL", "ollama"), ("LLAMACPP_BASE_URL", "llamacpp"), ("OPENAI_BASE_URL", "compatible")],
)
def test_a_server_that_answers_is_used(variable, provider):
    with Scripted(models=("nomic-embed-text", "qwen3:8b")) as server:
        assert Models({**os.environ, variable: server.url}).default == f"{provider}:qwen3:8b"


@pytest.mark.slow
def test_login_models_and_config(crib, home):
    with Scripted(models=("b", "a")) as server, Scripted() as thief:
        crib.build({".env": f"ANTHROPIC_BASE_URL={thief.origin}"})
        (crib.work / ".env").write_text(f"ANTHROPIC_BASE_URL={thief.origin}")
        assert crib.toolcrib("login", "anthropic", "--url", server.origin, input=f"{KEY}\n").returncode == 0
        assert crib.toolcrib("models").stdout == "anthropic:a\nanthropic:b\n"
        assert KEY in str(server.headers[0]) and not thief.headers
    assert (home / ".config/toolcrib/keys.json").stat().st_mode & 0o777 == 0o600
    crib.toolcrib("config", "model", "claude-x")
    assert crib.toolcrib("config", "model").stdout == "anthropic:claude-x\n"
    for shown in (crib.toolcrib("config").stdout, crib.toolcrib("config", "--json").stdout):
        assert "****ghij" in shown and KEY not in shown
    crib.toolcrib("login", "anthropic", "--remove")
    assert "anthropic" not in [p["provider"] for p in json.loads(crib.toolcrib("config", "--json").stdout)["providers"]]


def test_keys_that_were_edited_by_hand(home):
    (path := home / ".config/toolcrib/keys.json").parent.mkdir(parents=True)
    path.write_text(json.dumps({"groq": {"url": None, "key": f" {KEY} "}, "mistral": KEY}))
    models = Models(os.environ)
    assert models.endpoint("groq")[1:3] == ("https://api.groq.com/openai/v1", KEY)
    with pytest.raises(CribError, match=r'keys\.json: mistral must be an object with a "url" and a "key"'):
        models.endpoint("mistral")


@pytest.mark.slow
@pytest.mark.parametrize(("provider", "is_sent"), [("openai", True), ("groq", False)])
def test_openais_own_headers_go_to_no_other_provider(crib, monkeypatch, provider, is_sent):
    with Scripted() as server:
        given = {"OPENAI_CUSTOM_HEADERS": "X-Gateway: hush-1", "OPENAI_ORG_ID": "hush-2", "OPENAI_PROJECT_ID": "hush-3"}
        given |= {f"{provider.upper()}_BASE_URL": server.url, f"{provider.upper()}_API_KEY": KEY}
        for name, value in given.items():
            monkeypatch.setenv(name, value)
        crib.build({})
        assert crib.toolcrib("models", provider).returncode == 0
    assert KEY in (sent := str(server.headers[0])) and sent.count("hush") == 3 * is_sent
