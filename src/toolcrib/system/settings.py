"""Settings: a `TOOLCRIB_*` variable in the real environment, else the user's `config.json`, else the default."""

import os
from typing import NamedTuple

from toolcrib.spec import CribError, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.system import store
from toolcrib.system.home import Env, config_dir


class Setting(NamedTuple):
    default: str
    description: str
    choices: tuple[str, ...] = ()
    least: int | None = None
    """For a number."""


SETTINGS = {
    "sandbox": Setting("off", "Run every tool in a sandbox", ("off", "on", "docker", "podman")),
    "sandbox_network": Setting("off", "Let sandboxed tools reach the network", ("off", "on")),
    "sandbox_image": Setting("python:3-slim", "The image of the docker and podman sandboxes"),
    "result_cap": Setting("50000", "The most characters of a result that a model gets", least=10),
    "model": Setting("", "The model of `ask` and `chat`, as provider:name"),
    "max_steps": Setting("50", "The most model replies in one turn", least=1),
    "context_tokens": Setting("0", "The model's context size; 0 to go by its name", least=0),
    "embedding_model": Setting("", "The model for semantic search; `off` for words alone"),
    "embedding_url": Setting("", "An OpenAI-compatible endpoint that serves the embedding model"),
}
_SWITCHES = {"1": "on", "true": "on", "yes": "on", "0": "off", "false": "off", "no": "off"}


def load(env: Env = os.environ) -> dict[str, str]:
    stored = store.load(config_dir(env) / "config.json")
    given = {name: env.get(f"TOOLCRIB_{name.upper()}") or stored.get(name) for name in SETTINGS}
    return {name: SETTINGS[name].default if v is None else _checked(name, str(v)) for name, v in given.items()}


def save(name: str, value: str | None, env: Env = os.environ) -> None:
    """Store a setting; None goes back to its default."""
    if name not in SETTINGS:
        raise CribError(Problem(f"there is no setting {name!r}", fix=did_you_mean(name, SETTINGS)))
    with store.editing(config_dir(env) / "config.json") as stored:
        if value is None:
            stored.pop(name, None)
        else:
            stored[name] = _checked(name, value)


def _checked(name: str, value: str) -> str:
    setting = SETTINGS[name]
    if setting.choices:
        value = _SWITCHES.get(value.lower(), value.lower())
        if value not in setting.choices:
            raise CribError(f"the setting {name} is {value!r}, but must be one of: {', '.join(setting.choices)}")
    if setting.least is not None and not (value.isdecimal() and len(value) < 19 and int(value) >= setting.least):
        raise CribError(f"the setting {name} is {value!r}, but must be a whole number from {setting.least} up")
    return value
