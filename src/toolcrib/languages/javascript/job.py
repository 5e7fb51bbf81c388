"""What the launcher is told about one call."""

from typing import Any

from toolcrib.spec import Json, Tool

CLASS = "x-class"
"""Marks, in a schema, a value that the function takes as a Date, Set, Map, URL or BigInt rather than as JSON."""

_SAFE_INTEGER = 2**53 - 1
_TYPES = {str: ("string",), int: ("integer", "number"), float: ("number",), list: ("array",), dict: ("object",)}

_Place = tuple[str | int, ...]


def job(tool: Tool, arguments: Json) -> Json:
    classes: list[tuple[_Place, str]] = []
    return {
        "file": str(tool.source),
        "function": tool.function,
        "esm": tool.details["esm"],
        "positional": tool.details.get("positional"),
        "arguments": _filled(arguments, tool.details.get("marked", tool.schema), (), classes),
        "classes": classes,
    }


def _filled(value: Any, schema: Json, place: _Place, classes: list[tuple[_Place, str]]) -> Any:
    """The value with its defaults. What must become an instance is added to `classes`, innermost first."""
    schema = _branch(schema, value)
    kind = schema.get(CLASS)
    if isinstance(value, dict):
        known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
        defaults = {key: part["default"] for key, part in known.items() if "default" in part and key not in value}
        value = {k: _filled(v, known.get(k, others), (*place, k), classes) for k, v in (value | defaults).items()}
    elif isinstance(value, list):
        first, rest = schema.get("prefixItems", ()), schema.get("items", {})
        value = [_filled(v, first[i] if i < len(first) else rest, (*place, i), classes) for i, v in enumerate(value)]
    elif isinstance(value, int) and (kind or _would_change(value, schema)):
        value, kind = str(value), "BigInt"
    if kind:
        classes.append((place, kind))
    return value


def _would_change(number: int, schema: Json) -> bool:
    """Whether a JavaScript number is unfit to hold this integer. One like 10**20 is fit where any number will do."""
    if abs(number) <= _SAFE_INTEGER:
        return False
    digits = str(abs(number))
    return schema.get("type") != "number" or len(digits.rstrip("0")) > 15 or len(digits) > 308


def _branch(schema: Json, value: Any) -> Json:
    """The alternative of a union that a value belongs to."""
    if "anyOf" not in schema:
        return schema
    return next((branch for branch in schema["anyOf"] if _fits(branch, value)), {})


def _fits(branch: Json, value: Any) -> bool:
    if branch.get("type") not in _TYPES.get(type(value), ()):
        return False
    if not isinstance(value, dict) or "properties" not in branch:
        return "enum" not in branch or value in branch["enum"]
    known = branch["properties"]
    return set(branch["required"]) <= value.keys() <= known.keys() and all(
        item in known[key].get("enum", [item]) for key, item in value.items()
    )
