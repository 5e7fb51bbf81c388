"""Tools that are no script: a worker, or a function in this process, answers them."""

import importlib
from collections.abc import Callable

from toolcrib.crib import Crib
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Attachment, Json, Result, Tool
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
    request = {
        "root": str(crib.root),
        "source": str(tool.source),
        "agent": tool.agent,
        "details": dict(tool.details),
        "arguments": arguments,
        "env": dict(env),
    }
    # A bridged server keeps state between calls, so even the first goes to the worker that will hold its connection.
    wait = tool.language == "mcp"
    replies = list(
        workers.ask(SERVICES[tool.language], request, caller.env, wait=wait, cancel=caller.cancel_descriptor)
    )
    if not replies:
        return Result.failure("cancelled", f"{tool.label} was cancelled")
    import base64

    attachments = tuple(Attachment(kind, base64.b64decode(data)) for kind, data in replies[0].get("attachments", ()))
    return Result(replies[0]["text"], "ok", replies[0].get("is_json", False), attachments)


def _answerer(tool: Tool) -> Answerer:
    # The chat is built on the call path, so the call path can know it only by name.
    is_agent = tool.language == "agent"
    answer: Answerer = importlib.import_module("toolcrib.chat.delegate").answer if is_agent else tool.details["answer"]
    return answer
