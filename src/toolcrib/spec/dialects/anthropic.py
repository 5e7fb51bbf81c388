"""Anthropic's Messages API."""

from toolcrib.spec.tool import Json, Tool


def declare(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
