"""An agent's instructions, with its variables and AIChat's placeholders filled in."""

import json
import os
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress

from toolcrib.crib import Crib
from toolcrib.crib.envfile import read_dotenv
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Agent, CribError, Problem
from toolcrib.spec.agent import variable_environment

_PLACEHOLDER = re.compile(r"\{\{([\w-]+)\}\}")
_SYSTEM = {"Darwin": "macos"}.get(os.uname().sysname, os.uname().sysname.lower())


def instructions(crib: Crib, agent: Agent, caller: Caller) -> str:
    """The caller's variables come before LLM_AGENT_VAR_* in the environment, and those before the defaults."""
    values = _variables(crib, agent, caller)
    text = _dynamic(crib, agent, caller) if agent.dynamic_instructions else agent.instructions
    facts: dict[str, Callable[[], str]] = {
        "__tools__": lambda: _listing(agent),
        "__os__": lambda: _SYSTEM,
        "__os_distro__": _distribution,
        "__os_family__": lambda: "unix",
        "__arch__": platform.machine,
        "__shell__": lambda: os.path.basename(caller.env.get("SHELL", "sh")),
        "__locale__": lambda: (caller.env.get("LC_ALL") or caller.env.get("LANG", "")).split(".")[0].replace("_", "-"),
        "__now__": lambda: time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "__cwd__": lambda: str(caller.folder),
    }
    return _PLACEHOLDER.sub(lambda p: facts[p[1]]() if p[1] in facts else values.get(p[1], p[0]), text).strip()


def _variables(crib: Crib, agent: Agent, caller: Caller) -> dict[str, str]:
    given = {**read_dotenv(crib.root, caller.env), **caller.env, **variable_environment(caller.variables)}
    values = {}
    for variable in agent.variables:
        [name] = variable_environment({variable.name: ""})
        if (value := given.get(name, variable.default)) is None:
            wanted = f"{variable.name} ({variable.description})" if variable.description else variable.name
            fix = f"Give it with --set {variable.name}=VALUE, or as {name}."
            raise CribError(Problem(f"the agent {agent.name} needs the variable {wanted}", fix=fix))
        values[variable.name] = value
    return values


def _dynamic(crib: Crib, agent: Agent, caller: Caller) -> str:
    result = call(crib, crib.tool(f"{agent.name}:_instructions"), {}, caller._replace(for_model=False))
    if not result.ok:
        raise CribError(f"the instructions of {agent.name} failed: " + "\n".join(json.loads(result.text).values()))
    return result.text


def _listing(agent: Agent) -> str:
    summaries = ((tool.name, tool.description.partition("\n")[0]) for tool in agent.tools)
    return "\n".join(f"{number}. {name}: {summary}" for number, (name, summary) in enumerate(summaries, 1))


def _distribution() -> str:
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{_SYSTEM} {platform.mac_ver()[0]}".strip()
