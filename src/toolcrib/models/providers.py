"""Where each provider is, and which key goes there.

An address and a key always come from one source, as a pair: the environment, else `toolcrib login`, else the crib's
`.env`. So nothing can send a key to an address that it was not given with.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from toolcrib.spec import CribError, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.system import store
from toolcrib.system.home import Env, config_dir


class Provider(NamedTuple):
    url: str
    prefix: str
    """Of its variables: PREFIX_API_KEY (or PREFIX_KEY) and PREFIX_BASE_URL."""
    wire: str = "completions"
    default: str = ""
    family: str = ""
    """Matches the start of those model names that need no `provider:`."""
    local: bool = False


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI", "responses", "gpt-6.1-terra", r"gpt-|o\d(-|$)"),
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC", "anthropic", "claude-sonnet-5-6", "claude-"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI",
        default="gemini-flash-latest",
        family="gemini-",
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER", default="openrouter/auto"),
    "mistral": Provider(
        "https://api.mistral.ai/v1", "MISTRAL", default="mistral-medium-latest", family="(mi|code|dev|magi)stral-"
    ),
    "groq": Provider("https://api.groq.com/openai/v1", "GROQ", default="openai/gpt-oss-120b"),
    "llmtune": Provider("https://api.llmtune.io/api/agent/v1", "LLMTUNE", default="z-ai/GLM-5.1"),
    "compatible": Provider("", "OPENAI"),
    "ollama": Provider("http://127.0.0.1:11434/v1", "OLLAMA", local=True),
    "llamacpp": Provider("http://127.0.0.1:8080/v1", "LLAMACPP", local=True),
}


class Endpoint(NamedTuple):
    provider: str
    url: str
    key: str = ""
    source: str = ""
    """`environment`, `login` or `.env`; nothing when the provider has not been set up."""


def named(name: str) -> Provider:
    if name not in PROVIDERS:
        fix = did_you_mean(name, PROVIDERS) or f"The providers are: {', '.join(PROVIDERS)}."
        raise CribError(Problem(f"there is no provider {name!r}", fix=fix))
    return PROVIDERS[name]


def recognise(model: str) -> str | None:
    """A model's name with its provider in front, or None if it does not look like one."""
    provider, _, name = model.partition(":")
    if provider in PROVIDERS and name:
        return model
    return next((f"{name}:{model}" for name, p in PROVIDERS.items() if p.family and re.match(p.family, model)), None)


def full_name(model: str) -> str:
    if found := recognise(model):
        return found
    provider, _, name = model.partition(":")
    fix = (name and did_you_mean(provider, PROVIDERS)) or "`toolcrib models` lists the ones that you can use."
    raise CribError(Problem(f"the model {model!r} is not written as provider:name", fix=fix))


def endpoint(name: str, env: Env, dotenv: Mapping[str, str] = {}) -> Endpoint:
    provider = named(name)
    offers = [
        Endpoint(name, *given(provider, env), "environment"),
        Endpoint(name, *_stored(name, env), "login"),
        Endpoint(name, *given(provider, dotenv), ".env"),
    ]
    offers = [offer._replace(url=offer.url or provider.url) for offer in offers if offer.url or offer.key]
    first = next((offer for offer in offers if offer.url), Endpoint(name, provider.url))
    return next((offer for offer in offers if offer.key and offer.url == first.url != ""), first)


def given(provider: Provider, variables: Mapping[str, str]) -> tuple[str, str]:
    """The address and the key that some variables give to a provider."""
    url, key, short = (variables.get(f"{provider.prefix}_{end}", "").strip() for end in ("BASE_URL", "API_KEY", "KEY"))
    return url.rstrip("/"), key or short


def is_key(text: str) -> bool:
    return re.fullmatch(r"[!-~]*", text) is not None


def shown(url: str) -> str:
    """An address without any password in it."""
    return re.sub(r"//[^/]*@", "//", url)


def log_in(name: str, url: str, key: str, env: Env) -> None:
    with store.editing(_keys(env)) as stored:
        stored[name] = {"url": url, "key": key}


def log_out(name: str, env: Env) -> bool:
    with store.editing(_keys(env)) as stored:
        return stored.pop(name, None) is not None


def _stored(name: str, env: Env) -> tuple[str, str]:
    match store.load(_keys(env)).get(name) or {}:
        case dict(entry) if all(isinstance(value, str | None) for value in entry.values()):
            return (entry.get("url") or "").strip().rstrip("/"), (entry.get("key") or "").strip()
    fix = f"Mend it, or store it again with `toolcrib login {name}`."
    raise CribError(Problem(f'{name} must be an object with a "url" and a "key", both text', _keys(env), fix=fix))


def _keys(env: Env) -> Path:
    return config_dir(env) / "keys.json"
