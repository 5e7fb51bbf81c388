"""The Model Context Protocol, which takes the whole schema."""

from toolcrib.spec.tool import Json, Tool


def declare(tool: Tool) -> Json:
    # A script that says nothing may do anything, and that is what the protocol assumes of absent hints.
    hints = {"readOnlyHint": tool.meta.read_only}
    if tool.meta.read_only:
        hints |= {"destructiveHint": False, "idempotentHint": True}
    elif tool.meta.confirm:
        hints |= {"destructiveHint": True}
    return {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters, "annotations": hints}
