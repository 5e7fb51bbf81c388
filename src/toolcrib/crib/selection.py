"""Which tools a `tools.txt` switches on."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from toolcrib.crib.library import Library
from toolcrib.crib.lists import Entry, read_list
from toolcrib.crib.shelf import Shelf
from toolcrib.languages import SUFFIXES, Site
from toolcrib.spec import Agent, CribError, Meta, Problem, Tool, object_schema
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.programs import which

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Supply(NamedTuple):
    """All that a list can draw on, and where its troubles go."""

    site: Site
    shelf: Shelf
    library: Library
    bridged: Mapping[str, Tool]
    """Outside servers' tools, by `mcp:SERVER/TOOL`."""
    agents: Mapping[str, Agent]
    problems: list[Problem]
    skipped: dict[str, list[str]]
    """For each program that is not installed, the tools that a pattern left out for want of it."""
    absent_interpreter: Callable[[Tool], str | None]


def select(path: Path, supply: Supply, *, all_bridged: bool = False) -> list[Tool]:
    """The tools of one list. With `all_bridged`, one that names no outside server gets the tools of all."""
    entries, exclusions, problems = read_list(path)
    supply.problems.extend(problems)
    if all_bridged and not any(entry.target.startswith("mcp:") for entry in entries):
        entries.append(Entry("mcp:*", path, 0, "", {}, exclusions))
    chosen: list[tuple[Entry, Tool]] = []
    for entry in entries:
        try:
            chosen += ((entry, tool) for tool in (_matching if entry.is_pattern else _named)(entry, supply))
        except CribError as error:
            supply.problems.extend(p if p.path else entry.problem(p.message, p.fix) for p in error.problems)
    named = {tool.name for entry, tool in chosen if not entry.is_pattern}
    return unique([tool for entry, tool in chosen if not (entry.is_pattern and tool.name in named)], supply.problems)


def unique(tools: Sequence[Tool], problems: list[Problem]) -> list[Tool]:
    """Without repeats, and without names that clash or that some client would refuse."""
    kept: dict[str, Tool] = {}
    for tool in tools:
        # Shims are files, and a Mac's files do not tell upper from lower case.
        other = kept.get(tool.name.lower())
        if problem := name_problem(tool.name, tool.source):
            problems.append(problem)
        elif other is None:
            kept[tool.name.lower()] = tool
        elif other != tool:
            fix = "Switch one off with !FILE, or rename it with NEW_NAME = FILE."
            message = f"two tools are named {tool.name}; the other is from {other.source.name}"
            problems.append(Problem(message, tool.source, fix=fix))
    return list(kept.values())


def name_problem(name: str, path: Path) -> Problem | None:
    if _NAME.fullmatch(name):
        return None
    fix = "Use up to 64 ASCII letters, digits, _ and -, starting with a letter."
    return Problem(f"model providers refuse the name {name!r}", path, fix=fix)


def _matching(entry: Entry, supply: Supply) -> Iterator[Tool]:
    if entry.target.startswith("mcp:"):
        yield from (tool for key, tool in supply.bridged.items() if entry.takes(key))
        return
    for name, path in supply.shelf.scripts.items():
        if not name.startswith("_") and entry.takes(name):
            for tool in _read(path, supply):
                missing = (program for program in tool.meta.programs if not which(program, supply.site.env))
                if program := supply.absent_interpreter(tool) or next(missing, None):
                    supply.skipped.setdefault(program, []).append(tool.name)
                else:
                    yield tool


def _named(entry: Entry, supply: Supply) -> list[Tool]:
    target = entry.target
    if target.startswith("agent:"):
        tools, listed = [_agent_as_tool(target.removeprefix("agent:"), supply)], target
    elif target in supply.bridged:
        tools, listed = [supply.bridged[target]], target
    elif path := supply.shelf.look_up(target):
        stem, suffix = os.path.splitext(os.path.basename(target))
        listed = (stem if suffix in SUFFIXES else stem + suffix) + path.suffix
        if entry.is_switched_off(listed):
            return []
        tools = [tool._replace(name=Path(listed).stem) for tool in _read(path, supply)]
    elif tools := [tool for tool in supply.bridged.values() if tool.name == target]:
        listed = target
    elif target in {*supply.shelf.agents, *supply.shelf.stock_agents}:
        fix = f"Name it in agents.txt; or write agent:{target} here, to have it as a tool."
        raise CribError(Problem(f"{target} is an agent", fix=fix))
    else:
        fix = did_you_mean(target, [*supply.shelf.scripts, *supply.shelf.stock, *supply.bridged])
        cure = "See that mcp.json has its server" if target.startswith("mcp:") else "Put the script in tools/"
        raise CribError(Problem(f"there is no tool {target}", fix=fix or f"{cure}, or remove this line."))
    if entry.is_switched_off(listed):
        return []
    return [tool.bind(entry.bound, name=entry.name) for tool in tools]


def _read(path: Path, supply: Supply) -> Sequence[Tool]:
    script = supply.library.read(path)
    supply.problems.extend(script.problems)
    return script.tools


def _agent_as_tool(name: str, supply: Supply) -> Tool:
    if not (agent := supply.agents.get(name)):
        fix = did_you_mean(name, supply.agents) or "Add it to agents.txt."
        raise CribError(Problem(f"the agent {name} is not switched on", fix=fix))
    prompt = {"type": "string", "description": "The whole task: the agent sees nothing else of this conversation"}
    return Tool(
        name=f"ask_{name}",
        description=f"Hand a task to the agent {agent.title}, and get its answer. {agent.description}".strip(),
        schema=object_schema({"prompt": prompt}, ["prompt"]),
        meta=Meta(timeout=0),
        language="agent",
        source=agent.folder / "index.yaml",
        details={"agent": name},
    )
