"""Gemini's `functionDeclarations`. Their `parameters` are a subset of OpenAPI 3.0, and any other keyword is refused."""

import re
from typing import Any

from toolcrib.spec.dialects.narrowing import any_value, as_json_text, narrow, noted
from toolcrib.spec.tool import Json, Tool

_KEYWORDS = {"type", "description", "properties", "required", "items", "anyOf", "pattern", "minimum", "maximum"}
_KEYWORDS |= {"minItems", "maxItems", "minLength", "maxLength"}
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def declare(tool: Tool) -> Json:
    declared = {"name": tool.name, "description": tool.description}
    parameters = narrow(tool.parameters, _carries)
    if not all(map(_NAME.fullmatch, parameters["properties"])):
        return declared | {"parametersJsonSchema": narrow(tool.parameters)}
    return declared | {"parameters": _openapi(parameters)} if parameters["properties"] else declared


def _carries(keyword: str, value: Any) -> bool:
    if keyword == "enum":
        return all(isinstance(choice, str) and choice for choice in value)
    return value == "date-time" if keyword == "format" else keyword in _KEYWORDS


def _openapi(node: Json) -> Json:
    kind = node.get("type")
    if kind in (None, "null"):
        return _union(node)
    node = {key: value for key, value in node.items() if key != "anyOf"}
    if kind == "array":
        return node | {"items": _openapi(node["items"])}
    if kind != "object":
        return node
    if not node.get("properties"):
        return as_json_text(node)
    properties = {name: _openapi(part) for name, part in node["properties"].items()}
    return node | {"properties": properties, "required": [n for n in node.get("required", ()) if n in properties]}


def _union(node: Json) -> Json:
    """Null is no type here, and `anyOf` must stand alone, so each branch takes the rest."""
    given = node.get("anyOf") or any_value(node)["anyOf"]
    nullable = {"nullable": True} if any(part.get("type") == "null" for part in given) else {}
    parts = [_openapi(part) for part in given if part.get("type") != "null"] or [{"type": "string"}]
    branches = [
        noted(branch, node.get("description", "")) | nullable for part in parts for branch in part.get("anyOf", [part])
    ]
    return {"anyOf": branches} if branches[1:] else branches[0]
