"""Tools as each client wants them declared. The full schema is what gets enforced; these are renderings of it."""

import importlib
import json
from collections.abc import Iterable, Sequence

from toolcrib.spec.problem import CribError, Problem, did_you_mean
from toolcrib.spec.tool import Json, Tool

DIALECTS = {
    "aichat": "aichat:declare",
    "openai": "openai:chat",
    "openai-strict": "openai:strict",
    "openai-responses": "openai:responses",
    "anthropic": "anthropic:declare",
    "gemini": "gemini:declare",
    "mcp": "mcp:declare",
    "catalog": "catalog:declare",
}
"""Each dialect's module and function."""

MOST_TOOLS = {"openai": 128, "openai-strict": 128, "gemini": 512}
"""How many a provider takes in one request."""


def declare(tools: Iterable[Tool], dialect: str) -> list[Json]:
    if dialect not in DIALECTS:
        raise CribError(Problem(f"there is no dialect {dialect!r}", fix=f"Use one of: {', '.join(DIALECTS)}."))
    module, function = DIALECTS[dialect].split(":")
    render = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    return [render(tool) for tool in tools]


def matching(tools: Sequence[Tool], patterns: Sequence[str]) -> list[Tool]:
    """The tools to declare. A pattern that matches none is a mistake."""
    import fnmatch

    names, chosen = [tool.name for tool in tools], set()
    for pattern in patterns:
        if not (found := fnmatch.filter(names, pattern)) and pattern != "*":
            raise CribError(Problem(f"no tool matches {pattern!r}", fix=did_you_mean(pattern, names)))
        chosen.update(found)
    return [tool for tool in tools if tool.name in chosen]


def approximate_tokens(tool: Tool) -> int:
    """What a tool adds to every prompt, at the usual four characters of compact JSON to a token."""
    return len(json.dumps([tool.name, tool.description, tool.parameters], separators=(",", ":"))) // 4 + 8
