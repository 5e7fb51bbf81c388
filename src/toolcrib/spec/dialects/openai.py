"""OpenAI's two APIs, and the servers that imitate them."""

import re
from typing import Any

from toolcrib.spec.dialects.narrowing import any_value, as_json_text, narrow, noted
from toolcrib.spec.tool import Json, Tool

_LONGEST_DESCRIPTION = 1024

_STRICT = {"type", "description", "properties", "required", "items", "anyOf", "minItems", "maxItems"}
_STRICT |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]")
_DEEPEST = 10
_LONGEST_ENUM, _MOST_ENUM_VALUES = 250, 1000


def chat(tool: Tool) -> Json:
    return {"type": "function", "function": _function(tool, narrow(tool.parameters))}


def responses(tool: Tool) -> Json:
    # Left to itself, the Responses API makes the schema strict, and so every parameter required.
    return {"type": "function", **chat(tool)["function"], "strict": False}


def strict(tool: Tool) -> Json:
    """Every parameter is required, and null stands for one that is left out. A call's repair undoes that."""
    enum_values = 0

    def carries(keyword: str, value: Any) -> bool:
        nonlocal enum_values
        if keyword == "enum" and len(value) <= _LONGEST_ENUM:
            enum_values += len(value)
            return enum_values <= _MOST_ENUM_VALUES
        if keyword == "pattern":
            return not _LOOKS_AROUND.search(value)
        return value in _FORMATS if keyword == "format" else keyword in _STRICT

    parameters = _closed(narrow(tool.parameters, carries), 1)
    return {"type": "function", "function": _function(tool, parameters) | {"strict": True}}


def _function(tool: Tool, parameters: Json) -> Json:
    """The end of a long description moves to that of the parameters, which has no limit."""
    description = tool.description
    if len(description) > _LONGEST_DESCRIPTION:
        start = description[:_LONGEST_DESCRIPTION]
        description = start.rpartition(" ")[0] or start
        rest = {"description": tool.description.removeprefix(description).strip()}
        parameters = parameters | noted(rest, parameters.get("description", ""))
    return {"name": tool.name, "description": description, "parameters": parameters}


def _strict(node: Json, depth: int) -> Json:
    kind = node.get("type")
    if kind in ("object", "array") and (depth >= _DEEPEST or (kind == "object" and not node.get("properties"))):
        return as_json_text(node)
    if kind is None:
        node = node if "anyOf" in node else any_value(node)
        return _described_as(node, {"anyOf": [_strict(part, depth) for part in node["anyOf"]]})
    node = {key: value for key, value in node.items() if key != "anyOf"}
    if kind == "array":
        return node | {"items": _strict(node["items"], depth + 1)}
    return _closed(node, depth) if kind == "object" else node


def _closed(node: Json, depth: int) -> Json:
    properties = {name: _strict(part, depth + 1) for name, part in node["properties"].items()}
    for name in properties.keys() - set(node.get("required", ())):
        properties[name] = _or_null(properties[name])
    return node | {"properties": properties, "required": list(properties), "additionalProperties": False}


def _or_null(node: Json) -> Json:
    branches = node.get("anyOf") or [{key: value for key, value in node.items() if key != "description"}]
    return _described_as(node, {"anyOf": [*(b for b in branches if b.get("type") != "null"), {"type": "null"}]})


def _described_as(node: Json, other: Json) -> Json:
    return noted(other, node.get("description", ""))
