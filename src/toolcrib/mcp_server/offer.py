"""What a server offers, kept in step with the crib's folder."""

import asyncio
import glob
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.crib import Crib
from toolcrib.crib.locate import LISTS, record_of
from toolcrib.crib.shelf import GENERATED
from toolcrib.runtime.finder import finder_tools
from toolcrib.spec import Agent, CribError, Problem, Tool
from toolcrib.spec.text import visible
from toolcrib.system.home import Env

_PATIENCE = 5

OnBuild = Callable[[list[Problem]], None]
"""Called on the watcher's thread, once it is watching and after each build, with that build's problems."""


class Offer(NamedTuple):
    crib: Crib
    agent: Agent | None
    tools: dict[str, Tool]


class Offering:
    def __init__(self, crib: Crib, agent: str, find: bool, on_build: OnBuild) -> None:
        self._agent, self._find, self._on_build = agent, find, on_build
        self._offer = self._read(crib)
        self._changed, self._caught_up = asyncio.Event(), asyncio.Event()

    async def fresh(self, env: Env) -> Offer:
        """With the edits made before the server started, since many clients ask for the tools only once."""
        if not self._caught_up.is_set() and _was_edited_since_build(self._offer.crib.root, env):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), _PATIENCE)
        return self.now()

    def now(self) -> Offer:
        """The newest build. If that is gone, or has lost the agent, the last one stays."""
        before = self._offer.crib
        with suppress(CribError):
            if (crib := before.latest()) is not before:
                self._offer = self._read(crib)
                self._changed.set()
                self._changed = asyncio.Event()
        return self._offer

    async def change(self, since: Offer) -> Offer:
        while self._offer is since:
            await self._changed.wait()
        return self._offer

    @contextmanager
    def following_edits(self, env: Env) -> Iterator[None]:
        loop, stop = asyncio.get_running_loop(), threading.Event()

        def built(problems: list[Problem]) -> None:
            self._on_build(problems)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self.now)
                loop.call_soon_threadsafe(self._caught_up.set)

        watcher = threading.Thread(target=_build_on_edits, args=(self._offer.crib.root, env, stop, built), daemon=True)
        # A client's first requests come at once, and should not have to share the interpreter with this.
        starting = loop.call_later(0.1, watcher.start)
        try:
            yield
        finally:
            starting.cancel()
            stop.set()
            if watcher.is_alive():
                watcher.join(1)

    def _read(self, crib: Crib) -> Offer:
        agent = crib.agent(self._agent) if self._agent else None
        tools = agent.tools if agent else crib.tools
        return Offer(crib, agent, {tool.name: tool for tool in (finder_tools(tools) if self._find else tools)})


def _build_on_edits(root: Path, env: Env, stop: threading.Event, built: OnBuild) -> None:
    from toolcrib.crib.watch import changes

    try:
        for number, _ in enumerate(changes(root, stop)):
            built(_rebuild(root, env) if number or _was_edited_since_build(root, env) else [])
    except (OSError, RuntimeError) as error:
        _say(f"Edits to {root} will not be noticed: {error}")


def _was_edited_since_build(root: Path, env: Env) -> bool:
    sources = [*LISTS, "mcp.json", "tools", "agents"]
    sources += (path for pattern in ("tools/*", "agents/*/*") for path in glob.glob(pattern, root_dir=root))
    times = (_changed_at(f"{root}/{path}") for path in sources if os.path.basename(path) not in GENERATED)
    return max(times) > _changed_at(record_of(root, env))


def _changed_at(path: Path | str) -> int:
    with suppress(OSError):
        return os.stat(path).st_ctime_ns
    return 0


def _rebuild(root: Path, env: Env) -> list[Problem]:
    from toolcrib.crib.build import build

    try:
        problems = build(root, env).problems
    except (CribError, OSError) as error:
        problems = error.problems if isinstance(error, CribError) else [Problem(str(error))]
    for problem in problems:
        _say(str(problem))
    if not all(problem.warning for problem in problems):
        _say("The last good build is still served.")
    return problems


def _say(text: str) -> None:
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)
