"""The server itself, whatever carries it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import PromptsListChanged, ResourcesListChanged, ToolsListChanged

from toolcrib import __version__
from toolcrib.crib import Crib
from toolcrib.mcp_server.agents import AgentViews, Paging
from toolcrib.mcp_server.calls import Calls
from toolcrib.mcp_server.offer import Offering, OnBuild
from toolcrib.mcp_server.results import encodable
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.pending import call_threads
from toolcrib.runtime.spares import Spares
from toolcrib.spec import CribError, Json
from toolcrib.spec.dialects import declare

_TIDY_SECONDS = 30


class CribServer(Server[Json]):
    """A crib's tools, or one agent's. Each call is made as `caller`, with its own way to ask and to cancel."""

    def __init__(
        self, crib: Crib, caller: Caller, *, agent: str = "", find: bool = False, on_build: OnBuild = lambda _: None
    ) -> None:
        self._spares, self.threads = Spares(), call_threads()
        self.caller = caller = caller._replace(spares=self._spares, stdio=None)
        self._offering = Offering(crib, agent, find, on_build)
        self._calls = Calls(self._offering, caller, self.threads)
        self._bus = InMemorySubscriptionBus()
        views = AgentViews(self._offering, caller, self.threads)
        served = self._offering.now().agent
        super().__init__(
            "toolcrib",
            version=__version__,
            title=served and served.title,
            instructions=served and served.description,
            get_tool_input_schema=self._schema,
            on_list_tools=self._list_tools,
            on_call_tool=self._calls,
            on_list_prompts=views.list_prompts,
            on_get_prompt=views.get_prompt,
            on_list_resources=views.list_resources,
            on_list_resource_templates=_no_templates,
            on_read_resource=views.read_resource,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._tell_legacy_client)
        self.middleware[:] = [_worded]  # In place of the SDK's tracing: calls have a log of their own.

    def get_capabilities(self, *_: Any, protocol_version: str | None = None, **__: Any) -> types.ServerCapabilities:
        """Every list can change, on any transport. No single resource is watched."""
        found = super().get_capabilities(NotificationOptions(True, True, True), protocol_version=protocol_version)
        return found.model_copy(update={"resources": types.ResourcesCapability(subscribe=False, list_changed=True)})

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Serve within this. When it ends, no tool is left running."""
        with self._spares, self.threads, self._offering.following_edits(self.caller.env):
            async with anyio.create_task_group() as chores:
                chores.start_soon(self._tell_modern_clients)
                chores.start_soon(self._tidy)
                try:
                    yield
                finally:
                    self._calls.close()
                    chores.cancel_scope.cancel()

    async def _list_tools(self, _: ServerRequestContext, params: Paging) -> types.ListToolsResult:
        # In one page, since many clients never ask for a second.
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "This server never gave that cursor.")
        offer = await self._offering.fresh(self.caller.env)
        return types.ListToolsResult.model_validate({"tools": declare(offer.tools.values(), "mcp")})

    def _schema(self, name: str) -> Json | None:
        tool = self._offering.now().tools.get(name)
        return tool.parameters if tool else None

    async def _tell_modern_clients(self) -> None:
        offer = self._offering.now()
        while offer := await self._offering.change(offer):
            await self._bus.publish(ToolsListChanged())
            if offer.agent:
                await self._bus.publish(PromptsListChanged())
                await self._bus.publish(ResourcesListChanged())

    async def _tell_legacy_client(self, ctx: ServerRequestContext, _: types.NotificationParams) -> None:
        """This runs until the client's session ends."""
        offer = self._offering.now()
        while offer := await self._offering.change(offer):
            await ctx.session.send_tool_list_changed()
            if offer.agent:
                await ctx.session.send_prompt_list_changed()
                await ctx.session.send_resource_list_changed()

    async def _tidy(self) -> None:
        while True:
            await anyio.sleep(_TIDY_SECONDS)
            self._spares.tidy()


async def _worded(ctx: ServerRequestContext[Json, Any], call_next: CallNext) -> HandlerResult:
    try:
        return await call_next(ctx)
    except CribError as error:
        raise MCPError(types.INTERNAL_ERROR, encodable(str(error))) from None


async def _no_templates(_: ServerRequestContext, __: Paging) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])
