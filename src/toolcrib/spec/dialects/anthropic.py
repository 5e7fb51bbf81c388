"""Anthropic's Messages API. A union at the root of any one tool fails the whole request."""

from toolcrib.spec.dialects.narrowing import narrow
from toolcrib.spec.tool import Json, Tool


def declare(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": narrow(tool.parameters)}
