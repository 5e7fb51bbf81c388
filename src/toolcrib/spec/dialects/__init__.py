"""Tools as each client wants them declared. The full schema is what gets enforced; these are renderings of it."""

import importlib
import json
from collections.abc import Iterable

from toolcrib.spec.tool import Json, Tool

DIALECTS = {
    "aichat": "aichat:declare",
    "openai": "openai:chat",
    "openai-responses": "openai:responses",
    "anthropic": "anthropic:declare",
}
"""Each dialect's module and function."""


def declare(tools: Iterable[Tool], dialect: str) -> list[Json]:
    module, function = DIALECTS[dialect].split(":")
    render = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    return [render(tool) for tool in tools]


def approximate_tokens(tool: Tool) -> int:
    """What a tool adds to every prompt, at the usual four characters of compact JSON to a token."""
    return len(json.dumps([tool.name, tool.description, tool.parameters], separators=(",", ":"))) // 4 + 8
