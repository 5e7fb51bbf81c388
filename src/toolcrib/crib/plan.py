"""All that a crib's files ask for, with every problem in them. Nothing is written, and no script is run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from toolcrib.crib import reading
from toolcrib.crib.envfile import dotenv_problems, read_dotenv
from toolcrib.crib.library import Library
from toolcrib.crib.lists import read_list
from toolcrib.crib.needs import interpreter_finder
from toolcrib.crib.selection import Supply, name_problem, select, unique
from toolcrib.crib.shelf import GENERATED, Shelf
from toolcrib.languages import SUFFIXES, Site
from toolcrib.spec import Agent, CribError, Problem, Tool
from toolcrib.spec.problem import did_you_mean


class Plan(NamedTuple):
    tools: list[Tool]
    agents: list[Agent]
    problems: list[Problem]
    skipped: Mapping[str, list[str]]

    @property
    def failed(self) -> bool:
        return not all(problem.warning for problem in self.problems)

    @property
    def every_tool(self) -> list[Tool]:
        return [*self.tools, *(tool for agent in self.agents for tool in (*agent.tools, *agent.hidden))]


def make_plan(site: Site, *, connect: bool) -> Plan:
    """Outside MCP servers are asked for their tools if `connect`; otherwise their last answers stand."""
    shelf = Shelf(site.root)
    problems = [*dotenv_problems(site.root), *shelf.near_misses()]
    library = Library(site, list(shelf.scripts))
    defined = {agent.name: agent for agent in _definitions(shelf, problems)}
    bridged = _bridged(site, problems, connect)
    supply = Supply(site, shelf, library, bridged, defined, problems, {}, interpreter_finder(site))
    tools = select(site.root / "tools.txt", supply, all_bridged=True)
    agents = [_equipped(agent, supply) for agent in defined.values()]
    library.save()
    agent_names = {name.lower() for name in defined}
    for tool in tools:
        if tool.name.lower() in agent_names:
            fix = f"Rename the tool in tools.txt: NEW_NAME = {tool.source.name}"
            problems.append(Problem(f"a tool and an agent are both named {tool.name}", tool.source, fix=fix))
    return Plan(tools, agents, list(dict.fromkeys(problems)), supply.skipped)


def _bridged(site: Site, problems: list[Problem], connect: bool) -> dict[str, Tool]:
    if not (site.root / "mcp.json").exists():
        return {}
    from toolcrib import bridge

    try:
        dotenv = read_dotenv(site.root, site.env)
    except CribError:
        dotenv = {}  # It is among the problems already.
    tools, found = bridge.discover(site.root, site.env, connect=connect, dotenv=dotenv)
    problems += found
    return tools


def _definitions(shelf: Shelf, problems: list[Problem]) -> Iterator[Agent]:
    entries, _, found = read_list(shelf.root / "agents.txt")
    problems += found
    folders: dict[str, Path] = {}
    for entry in entries:
        name = entry.target.rstrip("/")
        if entry.name or entry.bound:
            problems.append(entry.problem("an agent cannot be renamed or bound", "Write its folder's name alone."))
        elif entry.is_pattern:
            own = (n for n, folder in shelf.agents.items() if n[0] != "_" and not _is_leftover(folder))
            folders |= {n: shelf.agents[n] for n in own if entry.takes(n)}
        elif not entry.is_switched_off(name):
            own_folder = shelf.agents.get(name)
            folder = own_folder if own_folder and not _is_leftover(own_folder) else shelf.stock_agents.get(name)
            if folder:
                folders[name] = folder
            else:
                fix = did_you_mean(name, {*shelf.agents, *shelf.stock_agents} - {name})
                problems.append(entry.problem(f"there is no agents/{name}/index.yaml", fix))
    if len({name.lower() for name in folders}) < len(folders):
        problems.append(Problem("two agents' names differ only in case", shelf.root / "agents.txt"))
    for name, folder in folders.items():
        from toolcrib.crib.definition import read_definition

        try:
            if problem := name_problem(name, folder):
                raise CribError(problem)
            agent, warnings = read_definition(folder)
            problems += warnings
            yield agent
        except CribError as error:
            problems += error.problems


def _is_leftover(folder: Path) -> bool:
    """Git leaves a removed agent's folder behind, with its ignored files."""
    return all(path.name in GENERATED for path in folder.iterdir())


def _equipped(agent: Agent, supply: Supply) -> Agent:
    tools: list[Tool] = []
    problems_before = len(supply.problems)
    if script := next(filter(Path.exists, (agent.folder / f"tools{suffix}" for suffix in SUFFIXES)), None):
        found = supply.library.read_agent(script)
        supply.problems.extend(found.problems)
        tools += found.tools
    has_instructions = any(tool.name == reading.INSTRUCTIONS for tool in tools)
    if agent.dynamic_instructions and not has_instructions and len(supply.problems) == problems_before:
        message = f"dynamic_instructions is on, but the agent has no {reading.INSTRUCTIONS} function"
        supply.problems.append(Problem(message, agent.folder / "index.yaml"))
    tools += select(agent.folder / "tools.txt", supply)
    if agent.documents:
        from toolcrib import retrieval

        search = retrieval.search_tool(agent)
        tools += [] if any(tool.name == search.name for tool in tools) else [search]
    tools = [tool._replace(agent=agent.name) for tool in unique(tools, supply.problems)]
    return agent._replace(
        tools=tuple(tool for tool in tools if tool.name != reading.INSTRUCTIONS),
        hidden=tuple(tool for tool in tools if tool.name == reading.INSTRUCTIONS),
    )
