"""Two tools that stand in for many, so that a large crib costs a prompt no more than a small one."""

import json
from collections.abc import Sequence
from pathlib import Path

from toolcrib import retrieval
from toolcrib.crib import Crib
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Json, Meta, Result, Tool, object_schema
from toolcrib.spec.problem import did_you_mean

_FIND = object_schema(
    {
        "query": {"type": "string", "description": "The job in a few words, or a tool's name"},
        "k": {"type": "integer", "description": "How many tools to return", "default": 5, "minimum": 1, "maximum": 25},
    },
    ["query"],
)
_CALL = object_schema(
    {
        "name": {"type": "string", "description": "A name that find_tools returned"},
        "arguments": {"type": "object", "description": "As that tool's parameters describe them"},
    },
    ["name"],
)


def finder_tools(tools: Sequence[Tool]) -> tuple[Tool, Tool]:
    """`find_tools` and `call_tool`, which reach these tools and no others. Each is approved as if called directly."""
    by_name = {tool.name: tool for tool in tools}

    def find(_: Crib, __: Tool, arguments: Json, ___: Caller) -> Result:
        found = retrieval.find_tools(tools, arguments["query"], arguments.get("k", 5))
        if not found:
            return Result("No tool matches. Try other words.")
        said = [{"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in found]
        return Result(json.dumps(said, ensure_ascii=False), is_json=True)

    def call_found(crib: Crib, _: Tool, arguments: Json, caller: Caller) -> Result:
        if not (tool := by_name.get(name := arguments["name"])):
            hint = did_you_mean(name, by_name) or "Use find_tools to learn the names."
            return Result.failure("invalid", f"there is no tool {name[:200]!r}. {hint}")
        # The outer call caps the result.
        return call(crib, tool, arguments.get("arguments", {}), caller._replace(for_model=False))

    finding = (
        f"Search {len(tools)} tools by what they do. Returns the best, each with its parameters.\n"
        "Search before you decide that something cannot be done, then use call_tool."
    )
    calling = "Call a tool that find_tools returned."
    here = Path(__file__)
    return (
        Tool("find_tools", finding, _FIND, Meta(read_only=True), "function", here, details={"answer": find}),
        Tool("call_tool", calling, _CALL, Meta(), "function", here, details={"answer": call_found}),
    )
