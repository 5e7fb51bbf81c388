"""An agent's instructions as a prompt, and its documents as resources."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar
from urllib.parse import quote, unquote

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from toolcrib import retrieval
from toolcrib.mcp_server.offer import Offering
from toolcrib.mcp_server.results import encodable
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Agent, CribError

_PAGE = 500
_LEGACY_NOT_FOUND = -32002

T = TypeVar("T")
Paging = types.PaginatedRequestParams | None


class AgentViews:
    def __init__(self, offering: Offering, caller: Caller, threads: Executor) -> None:
        self._offering, self._caller, self._threads = offering, caller, threads

    async def list_prompts(self, _: ServerRequestContext, params: Paging) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[])

    async def list_resources(self, _: ServerRequestContext, params: Paging) -> types.ListResourcesResult:
        crib, agent, _tools = self._offering.now()
        cursor = (params and params.cursor) or "0"
        if not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 10):
            raise MCPError(types.INVALID_PARAMS, "This server never gave that cursor.")
        if not (agent and agent.documents):
            return types.ListResourcesResult(resources=[])
        sources = await self._on_thread(lambda: retrieval.documents(crib.root, agent, self._caller.env))
        start, end = int(cursor), int(cursor) + _PAGE
        page = [
            types.Resource(uri=_prefix(agent) + quote(source), name=source, mime_type="text/plain")
            for source in map(encodable, sources[start:end])
        ]
        return types.ListResourcesResult(resources=page, next_cursor=str(end) if end < len(sources) else None)

    async def read_resource(
        self, ctx: ServerRequestContext, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        crib, agent, _ = self._offering.now()
        uri, reason = params.uri, "There is no such resource."
        if agent and agent.documents and uri.startswith(_prefix(agent)):
            source = unquote(uri.removeprefix(_prefix(agent)))
            try:
                text = await self._on_thread(
                    lambda: retrieval.read_document(crib.root, agent, source, self._caller.env)
                )
                contents = types.TextResourceContents(uri=uri, mime_type="text/plain", text=encodable(text))
                return types.ReadResourceResult(contents=[contents])
            except CribError as error:
                reason = encodable(str(error))
        is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        raise MCPError(types.INVALID_PARAMS if is_modern else _LEGACY_NOT_FOUND, reason, {"uri": uri})

    async def _on_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._threads.submit(work))


def _prefix(agent: Agent) -> str:
    return f"toolcrib://{agent.name}/"
