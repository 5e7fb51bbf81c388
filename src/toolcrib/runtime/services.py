"""Tools that are no script: a worker, or a function in this process, answers them."""

import importlib
from collections.abc import Callable, Generator
from contextlib import closing
from typing import cast

from toolcrib.crib import Crib
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.capture import Capture
from toolcrib.runtime.scripts import DEFAULT_TIMEOUT
from toolcrib.spec import Attachment, CribError, Json, Problem, Result, Tool
from toolcrib.system import workers
from toolcrib.system.home import Env

Answerer = Callable[[Crib, Tool, Json, Caller], Result]
"""What a tool of the language "function" has as `details["answer"]`."""

SERVICES = {
    "search": "toolcrib.retrieval.service",
    "mcp": "toolcrib.bridge.service",
}
"""Each language that a worker answers, and the worker's module."""


def run_service(crib: Crib, tool: Tool, arguments: Json, env: Env, caller: Caller) -> Result:
    if tool.language not in SERVICES:
        return _answerer(tool)(crib, tool, arguments, caller)
    is_bridged = tool.language == "mcp"
    timeout = DEFAULT_TIMEOUT if tool.meta.timeout is None else tool.meta.timeout
    request = {
        "root": str(crib.root),
        "source": str(tool.source),
        "agent": tool.agent,
        "details": dict(tool.details),
        "arguments": arguments,
        # `mcp.json` may name what is in `.env`. A search goes by the user's own settings, as the build did.
        "env": dict(env if is_bridged else caller.env),
        "timeout": timeout,
    }
    # A bridged server keeps state between calls, so even the first goes to the worker that will hold its connection.
    asking = workers.ask(SERVICES[tool.language], request, caller.env, wait=is_bridged, cancel=caller.cancel_descriptor)
    # An empty reply only says that the worker is still at it.
    reply = None
    with closing(cast("Generator[Json]", asking)):
        for each in asking:
            if not (reply := reply or each) and caller.is_cancelled():
                break
    if not reply:
        return Result.failure("cancelled", f"{tool.label} was cancelled")
    if reply.get("timed_out"):
        return Result.failure(
            "timeout", f"{tool.label} timed out: it was stopped at its time limit of {timeout:g} seconds"
        )
    if "error" in reply:
        raise CribError(Problem(f"the MCP server {tool.details['server']} {reply['error']}", fix=reply["fix"]))
    return _result(reply, caller.env)


def _result(reply: Json, env: Env) -> Result:
    """Attachments are saved and named in the text too, for the clients that take only text."""
    if not reply.get("attachments"):
        return Result(reply["text"], "ok", reply.get("is_json", False))
    import base64

    try:
        attachments = tuple(Attachment(kind, base64.b64decode(data)) for kind, data in reply["attachments"])
    except ValueError:
        raise CribError("the result has an attachment that is not base64") from None
    notes = [Capture(attachment.data).described(env).text for attachment in attachments]
    return Result("\n".join(filter(None, [reply["text"], *notes])), attachments=attachments)


def _answerer(tool: Tool) -> Answerer:
    # The chat is built on the call path, so the call path can know it only by name.
    is_agent = tool.language == "agent"
    answer: Answerer = importlib.import_module("toolcrib.chat.delegate").answer if is_agent else tool.details["answer"]
    return answer
