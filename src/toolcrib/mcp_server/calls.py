"""`tools/call`, and approval through elicitation in both eras.

A legacy client is sent the question while its request is open. A modern one gets `input_required`, and repeats the
request with the answer. Either way the answer goes to the one call that is waiting for it, so it cannot be spent on
other arguments, or twice.
"""

import asyncio
import secrets
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from toolcrib.mcp_server.offer import Offering
from toolcrib.mcp_server.results import encodable, tool_result
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Answer, Caller, Question
from toolcrib.runtime.pending import PATIENCE, PendingCall, room
from toolcrib.spec import Json, Result
from toolcrib.spec.problem import did_you_mean

_KEY = "approval"
_NO_FIELDS: Json = {"type": "object", "properties": {}}
"""Accepting the form is the approval."""


class _Waiting(NamedTuple):
    call: PendingCall
    request: tuple[str, Json]
    question: Question


class Calls:
    def __init__(self, offering: Offering, caller: Caller, threads: Executor) -> None:
        self._offering, self._caller, self._threads = offering, caller, threads
        self._waiting: dict[str, _Waiting] = {}

    async def __call__(
        self, ctx: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        request = (params.name, params.arguments or {})
        if is_modern and (state := params.request_state) is not None:
            waiting = self._claim(state, request)
            reply = (params.input_responses or {}).get(_KEY)
            if not isinstance(reply, types.ElicitResult):
                return self._put_off(waiting)
            pending = waiting.call
            pending.answer(_meaning(reply))
        else:
            pending = self._start(*request, can_ask=_shows_forms(ctx) and (is_modern or ctx.session.can_send_request))
        try:
            signs_of_life = count(1)
            while not isinstance(news := await pending.news(), Result):
                if not isinstance(news, Question):
                    await ctx.session.report_progress(next(signs_of_life))
                elif is_modern:
                    return self._put_off(_Waiting(pending, request, news))
                else:
                    pending.answer(await _elicit(ctx, news))
        except BaseException:
            pending.stop()
            raise
        return tool_result(news, is_modern=is_modern)

    def close(self) -> None:
        for state in list(self._waiting):
            self._give_up(state)

    def _start(self, name: str, arguments: Json, *, can_ask: bool) -> PendingCall:
        crib, _, tools = self._offering.now()
        if name not in tools:
            raise MCPError(
                types.INVALID_PARAMS, f"There is no tool {name[:200]!r}. {did_you_mean(name, tools)}".strip()
            )
        return PendingCall(self._threads, partial(call, crib, tools[name], arguments), self._caller, can_ask=can_ask)

    def _put_off(self, waiting: _Waiting) -> types.InputRequiredResult:
        # A client need never come back, and what it leaves waiting must not take the threads of all other calls.
        if len(self._waiting) >= room() // 2:
            self._give_up(next(iter(self._waiting)))
        state = secrets.token_urlsafe(24)
        self._waiting[state] = waiting
        asyncio.get_running_loop().call_later(PATIENCE, self._give_up, state)
        form = types.ElicitRequestFormParams(message=encodable(str(waiting.question)), requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=state)

    def _claim(self, state: str, request: tuple[str, Json]) -> _Waiting:
        if state not in self._waiting or self._waiting[state].request != request:
            raise MCPError(
                types.INVALID_PARAMS,
                "No call is waiting for this approval, so nothing ran. It is for another call, is spent or has "
                "expired, or was asked by another replica. Make the call again.",
            )
        return self._waiting.pop(state)

    def _give_up(self, state: str) -> None:
        if waiting := self._waiting.pop(state, None):
            waiting.call.stop()


def _shows_forms(ctx: ServerRequestContext) -> bool:
    modes = ctx.session.client_capabilities.elicitation if ctx.session.client_capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


async def _elicit(ctx: ServerRequestContext, question: Question) -> Answer:
    with suppress(MCPError, ValueError, TimeoutError):
        async with asyncio.timeout(PATIENCE):
            return _meaning(await ctx.session.elicit_form(encodable(str(question)), _NO_FIELDS, ctx.request_id))
    return "no"


def _meaning(reply: types.ElicitResult) -> Answer:
    return "yes" if reply.action == "accept" else "no"
