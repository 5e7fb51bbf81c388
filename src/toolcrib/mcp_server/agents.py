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
from toolcrib.chat.agents import instructions
from toolcrib.crib.envfile import read_dotenv
from toolcrib.mcp_server.offer import Offering
from toolcrib.mcp_server.results import encodable
from toolcrib.runtime.caller import Caller, Cancel
from toolcrib.spec import Agent, CribError
from toolcrib.spec.agent import variable_environment

_PAGE = 500
_LEGACY_NOT_FOUND = -32002

T = TypeVar("T")
Paging = types.PaginatedRequestParams | None


class AgentViews:
    def __init__(self, offering: Offering, caller: Caller, threads: Executor) -> None:
        self._offering, self._caller, self._threads = offering, caller, threads

    async def list_prompts(self, _: ServerRequestContext, params: Paging) -> types.ListPromptsResult:
        crib, agent, _tools = self._offering.now()
        if not agent:
            return types.ListPromptsResult(prompts=[])
        given = {*read_dotenv(crib.root, self._caller.env), *self._caller.env}
        given |= {*variable_environment(self._caller.variables)}
        arguments = [
            types.PromptArgument(
                name=variable.name,
                description=variable.description,
                required=variable.default is None and given.isdisjoint(variable_environment({variable.name: ""})),
            )
            for variable in agent.variables
        ]
        prompt = types.Prompt(name=agent.name, title=agent.title, description=agent.description, arguments=arguments)
        return types.ListPromptsResult(prompts=[prompt])

    async def get_prompt(self, _: ServerRequestContext, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        crib, agent, _tools = self._offering.now()
        if not agent or params.name != agent.name:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name[:200]!r}.")
        # Clients send a field that was left blank as an empty string.
        given = {v.name: value for v in agent.variables if (value := (params.arguments or {}).get(v.name))}
        caller = self._caller._replace(variables={**self._caller.variables, **given}, cancel=(cancel := Cancel()))
        try:
            text = await self._on_thread(lambda: instructions(crib, agent, caller))
        except CribError as error:
            raise MCPError(types.INVALID_PARAMS, encodable(str(error))) from None
        finally:
            cancel.set()
        message = types.PromptMessage(role="user", content=types.TextContent(text=encodable(text)))
        return types.GetPromptResult(description=agent.description, messages=[message])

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
