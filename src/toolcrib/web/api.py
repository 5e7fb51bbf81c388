"""Listing and calling tools over plain HTTP. `/api` has the crib's tools, and `/api/agents/NAME` an agent's."""

import asyncio
import json
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

import pydantic_core
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from toolcrib.runtime.call import call
from toolcrib.runtime.pending import PendingCall
from toolcrib.spec import CribError, Json, Result
from toolcrib.web import openapi, views
from toolcrib.web.station import Station

PATH = "/api"


def routes(station: Station) -> list[BaseRoute]:
    def document(request: Request) -> Response:
        agent = request.path_params.get("agent", "")
        base = f"{PATH}/agents/{agent}" if agent else PATH
        return _json(openapi.document(agent or station.crib.root.name, base, station.tools(agent)))

    def tools(request: Request) -> Response:
        offered = station.tools(request.path_params.get("agent", ""))
        return _json([{"name": t.name, "description": t.description, "parameters": t.parameters} for t in offered])

    def agents(_: Request) -> Response:
        return _json([{"name": agent.name, "description": agent.description} for agent in station.crib.agents])

    async def call_tool(request: Request, *, for_model: bool = False) -> Response:
        tool = station.tool(":".join(request.path_params.values()))
        try:
            arguments = (await request.body()).decode()
        except (UnicodeDecodeError, ClientDisconnect):
            return _failure(Result.failure("invalid", "the arguments are not whole UTF-8 text"))
        caller = station.caller._replace(front_end="api", for_model=for_model)
        pending = PendingCall(station.threads, partial(call, station.crib, tool, arguments), caller, can_ask=False)
        # With the body read, all that can come is word that the client has gone.
        leaving = asyncio.ensure_future(request.receive())
        leaving.add_done_callback(lambda _: pending.stop())
        try:
            while not isinstance(result := await pending.news(), Result):
                pass
        except CancelledError:  # It went while the call was still waiting its turn.
            result = Result.failure("cancelled", "the client has gone")
        finally:
            leaving.cancel()
        if not result.ok:
            return _failure(result)
        # A client would give its model the base64 as text. The result says where the data is saved.
        return _success(result._replace(attachments=()) if for_model else result)

    found: list[BaseRoute] = [Route(f"{PATH}/agents", agents)]
    for base in (PATH, f"{PATH}/agents/{{agent}}"):
        found += [
            Route(f"{base}/openapi.json", document),
            Route(f"{base}/tools", tools),
            Route(f"{base}/tools/{{tool}}", call_tool, methods=["POST"]),
            Route(f"{base}{openapi.FOR_MODEL}/{{tool}}", partial(call_tool, for_model=True), methods=["POST"]),
        ]
    return found


def _error(_: Request, problem: Exception) -> Response:
    """A CribError reaches here only from looking up a name."""
    if isinstance(problem, HTTPException):
        return _json({"error": problem.detail}, problem.status_code, dict(problem.headers or {}))
    return _json({"error": str(problem)}, 404)


ERRORS: dict[Any, Any] = {HTTPException: _error, CribError: _error}


def _success(result: Result) -> Response:
    body: Json = {"result": result.text}
    if result.is_json:
        with suppress(ValueError, TypeError):  # What JSON cannot hold, such as NaN, is still there as text.
            body["result"] = pydantic_core.from_json(result.text, allow_inf_nan=False)
    return _json(body | ({"attachments": views.attachments(result)} if result.attachments else {}))


def _failure(result: Result) -> Response:
    return _json(json.loads(result.text) | {"outcome": result.outcome}, openapi.STATUSES[result.outcome])


def _json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(views.encoded(value), status, headers, "application/json")
