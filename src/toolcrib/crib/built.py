"""A crib as its last build left it."""

import json
import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from toolcrib.crib import manifest, reading
from toolcrib.languages import Script, Site
from toolcrib.spec import Agent, AgentVariable, CribError, Json, Problem, Tool
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.files import modified
from toolcrib.system.home import Env

_T = TypeVar("_T")


class Crib:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._reading = modified([root / manifest.PATH])
        try:
            self.manifest = (root / manifest.PATH).read_bytes()
        except OSError:
            raise CribError(f"{root} is not built: run `toolcrib build` there") from None
        self._records = manifest.split(self.manifest)
        self._tools: dict[str, Tool] = {}
        self._edited: dict[Path, Script] = {}

    def latest(self) -> "Crib":
        """This crib, or its successor if it has been built again."""
        return self if modified([f"{self.root}/{manifest.PATH}"]) == self._reading else Crib(self.root)

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        """The tools that the root's `tools.txt` switches on."""
        return tuple(self.tool(key) for key in self._records if ":" not in key)

    @cached_property
    def agents(self) -> tuple[Agent, ...]:
        return tuple(self.agent(key[:-1]) for key in self._records if key.endswith(":"))

    def has_agent(self, name: str) -> bool:
        return f"{name}:" in self._records

    def tool(self, label: str) -> Tool:
        """A built tool, by `name` or `agent:function`."""
        if label not in self._tools:
            if label not in self._records or label.endswith(":"):
                raise CribError(Problem(f"there is no tool {label[:200]!r} in {self.root}", fix=self._way_to(label)))
            self._tools[label] = self._decoded(label, partial(manifest.tool_from, self.root))
        return self._tools[label]

    def agent(self, name: str) -> Agent:
        if not self.has_agent(name):
            fix = did_you_mean(name, (agent.name for agent in self.agents)) or "Add it to agents.txt, and build."
            raise CribError(Problem(f"there is no agent {name!r} in {self.root}", fix=fix))
        return self._decoded(f"{name}:", lambda record: manifest.agent_from(self.root, record, self.tool))

    def agent_context(self, name: str) -> tuple[Path, list[AgentVariable]]:
        """What a call needs of its agent, without decoding all the agent's tools."""
        bare: Json = {"tools": [], "hidden": []}
        agent = self._decoded(f"{name}:", lambda record: manifest.agent_from(self.root, record | bare, self.tool))
        return agent.folder, list(agent.variables)

    def find(self, name: str, env: Env = os.environ) -> Tool:
        """A built tool, or else any script of the crib or the stock, read now. For names that a person gives."""
        from toolcrib.crib.shelf import Shelf

        if name in self._records or ":" in name or not (path := Shelf(self.root).look_up(name)):
            return self.tool(name)
        return reading.read_one(path, Site(self.root, env))._replace(name=Path(name).stem)

    def current(self, tool: Tool, env: Env) -> Tool:
        """The tool as its script now describes it."""
        if reading.is_current(tool.digests):
            return tool
        return reading.read_again(tool, Site(self.root, env), self._edited)

    def _way_to(self, label: str) -> str:
        """How to get at a tool that is not built."""
        from toolcrib.crib.shelf import Shelf

        shelf, agent = Shelf(self.root), label.partition(":")[0]
        if path := shelf.look_up(label):
            if built := [tool.name for tool in self.tools if tool.source == path]:
                return f"Did you mean {built[0]}?"
            if path.parent.parent == self.root:
                return f"tools/{path.name} is not built: see that tools.txt takes it in, and run `toolcrib build`."
            return f"It is in the stock: add {path.stem} to tools.txt, and run `toolcrib build`."
        if not self.has_agent(agent) and agent in {*shelf.agents, *shelf.stock_agents}:
            return f"The agent {agent} is not built: see that agents.txt takes it in, and run `toolcrib build`."
        return did_you_mean(label, (key for key in self._records if not key.endswith(":")))

    def _decoded(self, key: str, decode: Callable[[Json], _T]) -> _T:
        """The record may be damaged, or of another release."""
        try:
            return decode(json.loads(self._records[key]))
        except (ValueError, TypeError, KeyError):
            raise CribError(f"the build of {self.root} cannot be read: run `toolcrib build` there") from None
