"""What the workbench's page may do."""

import asyncio
import codecs
import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from pydantic import NonNegativeInt

from toolcrib.chat import events
from toolcrib.chat.agents import instructions
from toolcrib.chat.conversation import Conversation, Options
from toolcrib.languages import LANGUAGES
from toolcrib.models import Reply
from toolcrib.runtime import logbook
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Answer, Caller
from toolcrib.runtime.replay import replay
from toolcrib.spec import CribError, Json, Result
from toolcrib.system import settings
from toolcrib.system.files import read_text
from toolcrib.system.home import home_dir
from toolcrib.web import markup, views
from toolcrib.web.approvals import Page
from toolcrib.web.history import History
from toolcrib.web.sessions import Session, operation
from toolcrib.web.station import Station

_LOOK_SECONDS = 0.2


class _Chat(NamedTuple):
    conversation: Conversation
    turn: threading.Lock
    """A turn that was stopped is still saving what happened when the next one is sent."""


class WorkbenchSession(Session):
    asker = "workbench"

    def __init__(self, station: Station, history: History, app_link: str) -> None:
        super().__init__(station, station.caller)
        self._history, self._app_link = history, app_link
        self._page: Page | None = None
        self._chats: dict[str, _Chat] = {}

    def approvers(self) -> Iterable[Page]:
        return [self._page] if self._page else []

    @operation
    async def watch(self) -> None:
        """For as long as the page is open: questions, and word of each build and of the log's growth."""
        station = self.station
        page = self._page = self.emitter()
        station.approvals.pages.add(page)
        seen: dict[str, object] = {}
        try:
            while True:
                for event, now in (("built", (station.crib, station.builds)), ("logged", self._history.mark())):
                    if seen.get(event) != now:
                        seen[event] = now
                        page({"event": event})
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            station.approvals.leave(page)

    @operation
    async def answer(self, ticket: str, answer: Answer) -> None:
        if not self._page:
            raise CribError("this page has not been asked anything")
        self.station.approvals.answer(self._page, ticket, answer)

    @operation
    def catalog(self) -> Json:
        crib = self.station.crib
        listed = views.catalog(crib, home_dir(self.caller.env).resolve())
        errors = [problem for problem in self.station.build_problems if not problem.warning]
        return listed | {"errors": views.problems(errors, crib.root), "app": self._app_link}

    @operation
    def findings(self) -> list[Json]:
        return views.problems(self.station.findings(), self.station.crib.root)

    @operation
    def tool(self, label: str) -> Json:
        crib, tool = self.station.crib, self.station.tool(label)
        variables = crib.agent(tool.agent).variables if tool.agent else ()
        return views.tool(tool, crib.root) | {"variables": [variable._asdict() for variable in variables]}

    @operation
    def source(self, label: str) -> list[list[tuple[str, str]]]:
        # Any other tool comes from a file such as mcp.json, with its keys.
        if (tool := self.station.tool(label)).language not in LANGUAGES:
            raise CribError(f"{label} is not a script")
        return markup.highlighted(read_text(tool.source), tool.source.name)

    @operation
    def agent(self, name: str) -> Json:
        crib = self.station.crib
        return views.agent(crib.agent(name), crib.root)

    @operation
    async def instructions(self, name: str, variables: dict[str, str]) -> str:
        """As the model gets them, which may take a call of the agent's own function."""
        crib = self.station.crib
        agent = crib.agent(name)
        return (await self.run(lambda caller: Result(instructions(crib, agent, caller)), self._given(variables))).text

    @operation
    async def call(self, label: str, arguments: str, variables: dict[str, str]) -> Json:
        """The arguments come as text, since a page would round a large number."""
        return await self._call(partial(call, self.station.crib, self.station.tool(label), arguments), variables)

    @operation
    def log(self, tool: str, failed: bool, skip: NonNegativeInt) -> Json:
        return self._history.page(tool, failed, skip)

    @operation
    def entry(self, id: str) -> Json:
        entry = self._logged(id)
        return entry | {"arguments": json.dumps(entry["arguments"], ensure_ascii=False)}

    @operation
    async def replay(self, id: str) -> Json:
        return await self._call(lambda caller: replay(self._logged(id), caller), {})

    @operation
    async def chat(self, agent: str, text: str, model: str, variables: dict[str, str], is_first: bool) -> None:
        crib, emit = self.station.crib, self.emitter()
        if is_first:
            self._chats[crib.agent(agent).name] = _Chat(Conversation(crib, self.caller), threading.Lock())
        if not (chat := self._chats.get(agent)):
            raise CribError("This conversation ended when the connection was lost. Start a new one.")

        def turn(caller: Caller) -> Result:
            with chat.turn:
                conversation = chat.conversation
                conversation.crib, conversation.caller, conversation.options = crib, caller, Options(model, agent)
                with closing(conversation.send(text)) as happenings:
                    for event in happenings:
                        emit(_shown(event))
            return Result("")

        await self.run(turn, self._given(variables)._replace(for_model=True))

    async def _call(self, make: Callable[[Caller], Result], variables: dict[str, str]) -> Json:
        emit = self.emitter()
        decoders: dict[int, codecs.IncrementalDecoder] = defaultdict(
            partial(codecs.getincrementaldecoder("utf-8"), "replace")
        )

        def printed(stream: int, data: bytes) -> None:
            emit({"event": "printed", "stream": stream, "text": decoders[stream].decode(data)})

        cap = int(settings.load(self.caller.env)["result_cap"])
        result = await self.run(make, self._given(variables)._replace(live=printed))
        return views.result(result) | ({"cap": cap} if result.ok and len(result.text) > cap else {})

    def _given(self, variables: dict[str, str]) -> Caller:
        return self.caller._replace(variables={**self.caller.variables, **variables})

    def _logged(self, id: str) -> Json:
        entry = logbook.find(id, self.caller.env)
        if entry["crib"] != str(self.station.crib.root):
            raise CribError(f"call {id} was made in another crib")
        return entry


def _shown(event: events.Event) -> Json:
    shown = events.as_json(event)
    if isinstance(event, Reply):
        return shown | {"markdown": markup.markdown(event.message.text)}
    return shown | views.result(event.result) if isinstance(event, events.Returned) else shown
