"""A server's tools, as it declares them."""

from typing import Any

from mcp import Client
from mcp.client import MCPMessage, SendNext

from toolcrib.bridge.server import ServerError
from toolcrib.spec import Json

_MOST_TOOLS = 10_000


async def list_tools(client: Client) -> dict[str, Json]:
    """Each tool's description and schema, by name, from every page."""
    tools: dict[str, Json] = {}
    if client.server_capabilities.tools is None and client.server_capabilities.model_dump(exclude_none=True):
        return tools
    cursors: set[str | None] = set()
    cursor = None
    while cursor not in cursors:
        cursors.add(cursor)
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            tools.setdefault(tool.name, {"description": tool.description, "schema": tool.input_schema})
        if len(tools) > _MOST_TOOLS:
            raise ServerError(f"has more tools than the limit of {_MOST_TOOLS}")
        cursor = page.next_cursor
    return tools


async def lenient(message: MCPMessage[Any], call_next: SendNext) -> Json:
    """Middleware without which the SDK would refuse a whole page for one careless declaration."""
    result = await call_next(message)
    if message.method == "tools/list" and isinstance(tools := result.get("tools"), list):
        return {**result, "tools": [_declaration(tool) for tool in tools if _is_callable(tool)]}
    return result


def _is_callable(tool: Any) -> bool:
    """It has a name, and is not one that runs only as a task."""
    if not (isinstance(tool, dict) and isinstance(tool.get("name"), str) and tool["name"]):
        return False
    return _object(tool.get("execution")).get("taskSupport") != "required"


def _declaration(tool: Json) -> Json:
    schema = {**_object(tool.get("inputSchema")), "type": "object"}
    schema.pop("$schema", None)
    if "properties" in schema:
        schema["properties"] = {name: _object(part) for name, part in _object(schema["properties"]).items()}
    if "required" in schema:
        names = schema["required"] if isinstance(schema["required"], list) else []
        schema["required"] = [name for name in names if isinstance(name, str)]
    said = (text for text in (tool.get("description"), tool.get("title")) if text and isinstance(text, str))
    return {"name": tool["name"], "description": next(said, tool["name"]), "inputSchema": schema}


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
