"""The environment that a tool runs in, and the secrets in it."""

import json
import os
import re
from collections.abc import Mapping

from toolcrib.crib import Crib, needs
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.spec.agent import variable_environment
from toolcrib.system.home import Env
from toolcrib.system.programs import split_path
from toolcrib.system.secrets import is_secret_variable

DEPTH_LIMIT = 8

_OF_ONE_CALL = (
    *("LLM_TOOL_NAME", "LLM_TOOL_CACHE_DIR", "TOOLCRIB_CHANNEL"),
    *("LLM_AGENT_NAME", "LLM_AGENT_FUNC", "LLM_AGENT_ROOT_DIR", "LLM_AGENT_CACHE_DIR"),
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")


def tool_environment(crib: Crib, tool: Tool, caller: Caller, dotenv: Env) -> dict[str, str]:
    """The real environment over `.env`, over the declared defaults, with llm-functions' variables."""
    if tool.meta.no_secrets:
        # An outer call, or the user's shell, may already have exported them.
        env = {k: v for k, v in caller.env.items() if not (dotenv.get(k) == v and is_secret_variable(k))}
    else:
        env = {**dotenv, **caller.env}
    for name in _OF_ONE_CALL:
        env.pop(name, None)
    programs, shims = split_path(env)
    env |= {
        # Shims go last, so that a tool named `grep` hides that program from no script.
        "PATH": os.pathsep.join(programs + shims),
        "PWD": str(caller.folder),
        "LLM_ROOT_DIR": str(crib.root),
        "TOOLCRIB_DEPTH": str(caller.depth + 1),
    }
    is_shared = True
    if tool.agent:
        folder, variables = crib.agent_context(tool.agent)
        is_shared = tool.source.parent != folder
        defaults = variable_environment({v.name: v.default for v in variables if v.default is not None})
        env = defaults | env | variable_environment(caller.variables)
        env |= {
            "LLM_AGENT_NAME": tool.agent,
            "LLM_AGENT_FUNC": tool.name,
            "LLM_AGENT_ROOT_DIR": str(folder),
            "LLM_AGENT_CACHE_DIR": f"{crib.root}/cache/{tool.agent}",
        }
    if is_shared:
        env |= {"LLM_TOOL_NAME": tool.name, "LLM_TOOL_CACHE_DIR": f"{crib.root}/cache/{tool.name}"}
    env = needs.with_defaults(tool, env)
    if problems := [Problem(f"{tool.label} {p.message}. {p.fix}".strip()) for p in needs.unmet(tool, env)]:
        raise CribError(*problems)
    return env


def secrets_of(caller: Caller, dotenv: Env) -> dict[str, str]:
    """Values that no log or error may hold, longest first, each with its variable's name.

    Short values are left alone unless their name marks them, or `DEBUG=true` would blot out every "true".
    """
    found = {value: name for name, value in dotenv.items() if len(value) >= 8}
    for name, value in (*dotenv.items(), *caller.env.items(), *variable_environment(caller.variables).items()):
        if len(value) >= 4 and is_secret_variable(name):
            found[value] = name
        if "@" in value and (password := _URL_PASSWORD.search(value)) and len(password[1]) >= 4:
            found[password[1]] = f"{name}:password"
    # As a tool prints one in JSON.
    found = {json.dumps(value)[1:-1]: f"{name}:escaped" for value, name in found.items()} | found
    return longest_first(found)


def longest_first(secrets: Mapping[str, str]) -> dict[str, str]:
    """So that a secret is blanked whole, and not around a shorter one inside it."""
    return dict(sorted(secrets.items(), key=lambda item: -len(item[0])))


def redact(text: str, secrets: Mapping[str, str]) -> str:
    for value, name in secrets.items():
        text = text.replace(value, f"«{name}»")
    return text
