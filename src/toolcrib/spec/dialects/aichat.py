"""`functions.json`. AIChat drops most keywords silently, and rejects the whole file over a non-string `enum`."""

from typing import Any

from toolcrib.spec.dialects.narrowing import narrow
from toolcrib.spec.tool import Json, Tool

_KEYWORDS = {"type", "description", "properties", "items", "anyOf", "default", "required"}


def _carries(keyword: str, value: Any) -> bool:
    return keyword in _KEYWORDS or (keyword == "enum" and all(isinstance(choice, str) for choice in value))


def declare(tool: Tool) -> Json:
    declared = {"name": tool.name, "description": tool.description, "parameters": narrow(tool.parameters, _carries)}
    return {**declared, "agent": True} if tool.agent else declared
