"""Asking the servers for their tools, and keeping their last answers for when they cannot be asked."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.bridge import config
from toolcrib.bridge.config import Entry
from toolcrib.bridge.names import name_for
from toolcrib.bridge.schemas import clean, mended
from toolcrib.bridge.secrets import Hide, hider
from toolcrib.bridge.server import ServerError, resolve
from toolcrib.spec import CribError, Json, Meta, Problem, Tool
from toolcrib.system import store, workers
from toolcrib.system.files import digest, write_atomic
from toolcrib.system.home import Env, cache_dir

_WORKER = "toolcrib.bridge.service"


class _Answer(NamedTuple):
    tools: list[Json]
    """Each with its name, description and schema, and no secret."""
    problem: Problem | None = None


def discover(root: Path, env: Env, *, connect: bool, dotenv: Env) -> tuple[dict[str, Tool], list[Problem]]:
    """The servers' tools, by `mcp:SERVER/TOOL`. Without `connect`, their last answers stand and nothing is started."""
    entries, problems = config.read_entries(root)
    variables = {"PWD": str(root), **dotenv, **env, "LLM_ROOT_DIR": str(root)}

    def answer(entry: Entry) -> _Answer:
        return _ask(entry, variables, dotenv, env) if connect else _recall(entry, variables, env)

    with ThreadPoolExecutor(len(entries) or 1) as threads:
        answers = list(threads.map(answer, entries.values()))
    problems += (answer.problem for answer in answers if answer.problem)
    return dict(_tools(list(entries.values()), answers)), problems


def _tools(entries: list[Entry], answers: list[_Answer]) -> Iterator[tuple[str, Tool]]:
    taken: set[str] = set()
    for entry, answer in zip(entries, answers, strict=True):
        meta = Meta(confirm=True, timeout=entry.settings.get("timeout"))
        for listed in answer.tools:
            name = name_for(entry.name, listed["name"], prefix=entry.settings.get("prefix", True), taken=taken)
            taken.add(name)
            details = {"server": entry.name, "tool": listed["name"]}
            tool = Tool(name, listed["description"], listed["schema"], meta, "mcp", entry.path, details=details)
            yield f"mcp:{entry.name}/{listed['name']}", tool


def _ask(entry: Entry, variables: Env, dotenv: Env, env: Env) -> _Answer:
    known = _last_answer(entry, env)
    try:
        hide = hider(resolve(entry, variables), dotenv.items())
        # With something to fall back on, a build waits less. The worker goes on waiting, for the next one.
        patience = entry.startup_timeout / (1 if known is None else 2)
        tools = _listing(entry, variables, env, patience, hide)
    except ServerError as error:
        fate = "It has no tools until a build reaches it." if known is None else "Its tools stay as they were."
        return _Answer(known or [], entry.problem(error.message, f"{error.fix} {fate}".strip(), warning=True))
    if tools != known:
        with suppress(OSError):
            write_atomic(_place(entry, env), json.dumps({"version": store.VERSION, "tools": tools}), private=True)
    return _Answer(tools)


def _recall(entry: Entry, variables: Env, env: Env) -> _Answer:
    known = _last_answer(entry, env)
    try:
        resolve(entry, variables)
    except ServerError as error:
        return _Answer(known or [], entry.problem(error.message, error.fix))
    if known is None:
        return _Answer([], entry.problem("has not listed its tools yet", "Run `toolcrib build`.", warning=True))
    return _Answer(known)


def _listing(entry: Entry, variables: Env, env: Env, patience: float, hide: Hide) -> list[Json]:
    request = {
        "root": str(entry.path.parent),
        "details": {"server": entry.name},
        "env": dict(variables),
        "timeout": patience,
    }
    try:
        (reply,) = filter(None, workers.ask(_WORKER, request, env, wait=True))
    except CribError as error:
        raise ServerError(f"could not be asked: {error}") from None
    if "error" in reply:
        raise ServerError(hide(reply["error"]), reply["fix"])
    return [
        {"name": name, "description": hide(clean(tool["description"])), "schema": mended(tool["schema"], hide)}
        for name, tool in reply["tools"].items()
    ]


def _last_answer(entry: Entry, env: Env) -> list[Json] | None:
    try:
        return store.load(_place(entry, env)).get("tools")
    except CribError:
        return None


def _place(entry: Entry, env: Env) -> Path:
    return cache_dir(env) / "mcp" / f"{digest(os.fsencode(entry.path) + ascii(entry.name).encode())}.json"
