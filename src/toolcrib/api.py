"""A crib for Python programs.

with toolcrib.open("~/crib") as crib:
    print(crib.call("get_current_time").text)
"""

import asyncio
import inspect
import os
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

from toolcrib.chat.agents import instructions
from toolcrib.crib import Crib, locate
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Answer, Caller, Cancel, Question
from toolcrib.runtime.finder import finder_tools
from toolcrib.runtime.pending import PendingCall, call_threads
from toolcrib.runtime.spares import Spares
from toolcrib.spec import Agent, CribError, Json, Problem, Result, Tool
from toolcrib.spec.dialects import declare, matching
from toolcrib.spec.problem import did_you_mean

Ask = Callable[[Question], bool | Answer | Awaitable[bool | Answer]]
StrPath = str | os.PathLike[str]


def open(
    path: StrPath | None = None,
    *,
    agent: str = "",
    variables: Mapping[str, str] = {},
    workspace: StrPath = ".",
    trust: Iterable[str] = (),
    ask: Ask | None = None,
    sandbox: bool = False,
) -> "Toolbox":
    """The tools of a built crib.

    Args:
        path: The crib. Without it, the one that the `toolcrib` command would use.
        agent: Take this agent's functions, in place of the crib's tools.
        variables: Values for the agent's variables.
        workspace: The folder that tools work in.
        trust: Patterns of tools that run without approval.
        ask: Decides on a call that needs approval; only True or "yes" lets it run. Without it, none does.
        sandbox: Run tools in a sandbox.
    """
    crib = locate.open_crib(os.fspath(path) if path else None)
    if not (folder := Path(workspace).expanduser().resolve()).is_dir():
        raise CribError(Problem("is not a folder, so it cannot be the workspace", folder))
    patterns = (trust,) if isinstance(trust, str) else tuple(trust)
    values = {name: str(value) for name, value in variables.items()}
    caller = Caller("python", folder, trust=patterns, sandbox=sandbox, variables=values)
    return Toolbox(_Session(crib, agent, caller, ask), crib.agent(agent).tools if agent else crib.tools)


class _Session:
    """What the toolboxes that come from one `open` share."""

    def __init__(self, crib: Crib, agent: str, caller: Caller, ask: Ask | None) -> None:
        spares = Spares()
        self.crib, self.agent, self.ask = crib, agent, ask
        self.caller = caller._replace(spares=spares, ask=ask and partial(_ask_now, ask))
        self.threads = call_threads()
        self.close = spares.close
        weakref.finalize(self, spares.close)


class Toolbox:
    """Some tools, and the means to call them from any thread. Methods that change it return a new one."""

    def __init__(self, session: _Session, tools: Iterable[Tool]) -> None:
        self._session = session
        self.tools = tuple(tools)
        self._by_name = {tool.name: tool for tool in self.tools}
        if len(self._by_name) < len(self.tools):
            [(name, _)] = Counter(tool.name for tool in self.tools).most_common(1)
            raise CribError(Problem(f"two tools are named {name}", fix="Give one another name with bind()."))

    def only(self, *patterns: str) -> "Toolbox":
        """Just the tools whose names match. The others can no longer be called."""
        return Toolbox(self._session, matching(self.tools, patterns))

    def bind(self, tool: str, values: Mapping[str, Any] = {}, *, name: str = "", description: str = "") -> "Toolbox":
        """With one tool replaced by a form of it in which these parameters are fixed, and hidden from a model."""
        if tool not in self._by_name:
            raise CribError(self._no_such(tool))
        bound = self._by_name[tool].bind(values, name=name, description=description)
        return Toolbox(self._session, (bound if one.name == tool else one for one in self.tools))

    def finder(self) -> "Toolbox":
        """`find_tools` and `call_tool`, in place of tools that are too many to declare."""
        return Toolbox(self._session, finder_tools(self.tools))

    def __add__(self, other: "Toolbox") -> "Toolbox":
        if other._session is not self._session:
            raise CribError("only toolboxes that come from the same open() can be joined")
        return Toolbox(self._session, self.tools + other.tools)

    def declarations(self, dialect: str) -> list[Any]:
        """The tools as a provider wants them, in any dialect of `toolcrib export`."""
        return declare(self.tools, dialect)

    def call(self, name: str, arguments: str | Json = "", *, for_model: bool = False) -> Result:
        """Call a tool with an object, or with JSON text as a model wrote it.

        Nothing that a model can get wrong raises: it comes back as a result that is not `ok`, worded for the model.
        `for_model` cuts a long result to its head and tail.
        """
        return self._call(name, arguments, self._session.caller._replace(for_model=for_model))

    async def acall(self, name: str, arguments: str | Json = "", *, for_model: bool = False) -> Result:
        """`call`, for asyncio. Cancelling it ends the tool's processes."""
        ask, caller = self._session.ask, self._session.caller._replace(for_model=for_model)
        pending = PendingCall(self._session.threads, partial(self._call, name, arguments), caller, can_ask=bool(ask))
        try:
            while not isinstance(news := await pending.news(), Result):
                if ask and isinstance(news, Question):
                    pending.answer(await _ask_soon(ask, news))
        except BaseException:
            pending.stop()
            raise
        return news

    def instructions(self) -> str:
        """The agent's instructions, with its variables and placeholders filled in. Empty if there is no agent."""
        session = self._session
        return instructions(session.crib, self._agent(), session.caller) if session.agent else ""

    def file2run(self, filename: StrPath | None = None, **options: Any) -> Any:
        """Run a conversation with our own agent loop until the model answers. See `toolcrib.chat.file2run`."""
        return self._file2run(self._session.caller, filename, options)

    async def afile2run(self, filename: StrPath | None = None, **options: Any) -> Any:
        """`file2run`, for asyncio. A stream is an async iterator. Cancelling either ends the turn."""
        loop, ask, cancel = asyncio.get_running_loop(), self._session.ask, Cancel()

        def ask_on_loop(ask: Ask, question: Question) -> Answer:
            return asyncio.run_coroutine_threadsafe(_ask_soon(ask, question), loop).result()

        async def step(work: Callable[..., Any], *given: Any) -> Any:
            try:
                return await loop.run_in_executor(self._session.threads, work, *given)
            except asyncio.CancelledError:
                cancel.set()
                raise

        async def stream(pieces: Iterator[Any]) -> AsyncIterator[Any]:
            while (piece := await step(next, pieces, None)) is not None:
                yield piece

        caller = self._session.caller._replace(ask=ask and partial(ask_on_loop, ask), cancel=cancel)
        answer = await step(self._file2run, caller, filename, options)
        return stream(answer) if options.get("stream") else answer

    def close(self) -> None:
        """End the interpreters that were started ahead of calls."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Toolbox of {self._session.crib.root}: {', '.join(self._by_name)}>"

    def _call(self, name: str, arguments: str | Json, caller: Caller) -> Result:
        if name not in self._by_name:
            return Result.failure("invalid", self._no_such(name))
        return call(self._session.crib, self._by_name[name], arguments, caller)

    def _file2run(self, caller: Caller, filename: StrPath | None, options: Json) -> Any:
        from toolcrib.chat.file2run import file2run
        from toolcrib.chat.templates import Offer, Value

        # Looked up in the crib, a name would bring back what was left out, and tools without their bindings.
        ours: dict[str, Value] = {tool.name: Offer(tool.name, tool) for tool in self.tools}
        if agent := self._session.agent:
            ours[f"agent:{agent}"] = self._agent()
        options = {"agent": agent, **options, "resolvers": [*options.get("resolvers", ()), ours.get]}
        return file2run(self._session.crib, caller, filename, **options)

    def _agent(self) -> Agent:
        return self._session.crib.agent(self._session.agent)._replace(tools=self.tools)

    def _no_such(self, name: str) -> str:
        return f"there is no tool {name[:200]!r}. {did_you_mean(name, self._by_name)}".strip()


def _ask_now(ask: Ask, question: Question) -> Answer:
    if inspect.iscoroutine(said := ask(question)):
        said.close()
        raise TypeError("`ask` is a coroutine function, so it can only answer for acall() and afile2run()")
    return _answer(said)


async def _ask_soon(ask: Ask, question: Question) -> Answer:
    said = await asyncio.to_thread(ask, question)
    return _answer(await said if inspect.isawaitable(said) else said)


def _answer(said: object) -> Answer:
    return "yes" if said is True or said == "yes" else "always" if said == "always" else "no"
