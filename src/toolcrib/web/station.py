"""What the workbench, the API and an app share: the crib as it now stands, and the means to call it."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from toolcrib.crib import Crib
from toolcrib.crib.check import check
from toolcrib.mcp_server.http import Endpoint
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.spec.problem import did_you_mean
from toolcrib.web.approvals import Approvals


class Station:
    """The MCP server follows edits and keeps the threads and spare processes, so all is done in `mcp.running()`."""

    def __init__(self, crib: Crib, caller: Caller) -> None:
        self._crib = crib
        self.mcp = Endpoint(crib, caller._replace(front_end="mcp"), on_build=self._built)
        self.caller = self.mcp.server.caller._replace(front_end=caller.front_end, for_model=False)
        self.threads, self.approvals = self.mcp.server.threads, Approvals()
        self.build_problems: Sequence[Problem] = ()
        self.builds = 0
        """How many have been tried since the server started."""
        self._findings: tuple[int, list[Problem]] | None = None
        self._checking = threading.Lock()

    @property
    def crib(self) -> Crib:
        """The newest build. If that is gone, the last one stays."""
        with suppress(CribError):
            self._crib = self._crib.latest()
        return self._crib

    def tools(self, agent: str = "") -> Sequence[Tool]:
        return self.crib.agent(agent).tools if agent else self.crib.tools

    def tool(self, label: str) -> Tool:
        """One that is switched on and offered, by `name` or `agent:function`."""
        tools = self.tools(label.rpartition(":")[0])
        for tool in tools:
            if tool.label == label:
                return tool
        fix = did_you_mean(label, (tool.label for tool in tools))
        raise CribError(Problem(f"there is no tool {label[:200]!r}", fix=fix))

    def findings(self) -> list[Problem]:
        """What `toolcrib check` says. That starts interpreters, so it is asked once a build, and only for a page."""
        with self._checking:
            builds = self.builds
            if not self._findings or self._findings[0] != builds:
                self._findings = builds, check(self.crib.root, self.caller.env).problems
            return list(dict.fromkeys([*self.build_problems, *self._findings[1]]))

    def _built(self, problems: list[Problem]) -> None:
        self.build_problems = problems
        self.builds += 1
