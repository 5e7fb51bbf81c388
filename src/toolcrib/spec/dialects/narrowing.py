"""Fitting a schema to the keywords that a client understands. What cannot be carried is said in the description."""

import json
from collections.abc import Callable
from typing import Any

from toolcrib.spec.dialects.references import inlined
from toolcrib.spec.tool import Json

_PHRASES = {
    "enum": "One of: {}",
    "const": "Always {}",
    "default": "Default: {}",
    "minimum": "At least {}",
    "maximum": "At most {}",
    "exclusiveMinimum": "More than {}",
    "exclusiveMaximum": "Less than {}",
    "multipleOf": "A multiple of {}",
    "minLength": "At least {} characters",
    "maxLength": "At most {} characters",
    "pattern": "Matches {}",
    "format": "Format: {}",
    "minItems": "At least {} items",
    "maxItems": "At most {} items",
    "uniqueItems": "No repeats",
    "prefixItems": "Items in order: {}",
    "additionalProperties": "Values: {}",
    "propertyNames": "Keys: {}",
    "anyOf": "At least one of: {}",
    "allOf": "All of: {}",
    "not": "Not: {}",
}
_NOT_AT_THE_ROOT = ("anyOf", "allOf", "not", "enum", "const")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}

Carries = Callable[[str, Any], bool]


def narrow(schema: Json, carries: Carries = lambda *_: True) -> Json:
    """A tool's parameters with only what `carries(keyword, value)` accepts, in the shape that every provider takes.

    That is a plain object at the root, no `$ref`, one `type` a node, and `items` on every array.
    """
    root = _plain({**inlined(schema), "type": "object"})
    offered = [_plain(part).get("properties", {}) for part in root.get("anyOf", ())]
    root["properties"] = {k: v for properties in (*offered, root.get("properties", {})) for k, v in properties.items()}
    notes = [_phrase(key, root.pop(key)) for key in _NOT_AT_THE_ROOT if key in root]
    return noted(_narrow(root, carries), *notes)


def noted(node: Json, *notes: str) -> Json:
    """The node with these sentences after its description."""
    if not any(notes):
        return node
    described = node.get("description", "").rstrip()
    described += "." if described[-1:].isalnum() else ""
    return {**node, "description": " ".join(filter(None, [described, *notes]))}


def as_json_text(node: Json) -> Json:
    """For an object or array whose shape a provider cannot state. A call's arguments are repaired from such text."""
    shape = {key: value for key, value in node.items() if key not in ("type", "description") and value}
    text = {key: node[key] for key in ("description",) if key in node} | {"type": "string"}
    return noted(text, f"A JSON {node['type']}, written as text.", f"Its schema: {json.dumps(shape)}" if shape else "")


def any_value(node: Json) -> Json:
    """For a node with no type, where a provider demands one."""
    scalars = [{"type": kind} for kind in ("string", "number", "boolean")]
    described = {key: node[key] for key in ("description",) if key in node}
    return described | {"anyOf": [*scalars, {"type": "array", "items": {"anyOf": scalars}}]}


def _narrow(schema: Any, carries: Carries) -> Json:
    kept: Json = {}
    notes = []
    for key, value in _plain(schema).items():
        if not carries(key, value):
            notes.append(_phrase(key, value))
        elif key == "properties":
            kept[key] = {name: _narrow(part, carries) for name, part in value.items()}
        elif key == "anyOf":
            kept[key] = [_narrow(part, carries) for part in value]
        else:
            kept[key] = _narrow(value, carries) if key == "items" else value
    return noted(kept, *notes)


def _plain(schema: Any) -> Json:
    node = dict(schema) if isinstance(schema, dict) else {}
    if len(node.get("allOf", ())) == 1:
        node = _plain(node.pop("allOf")[0]) | node
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node.get("const"), str):
        node["enum"] = [node.pop("const")]
    if not node.keys() & {"type", "anyOf"} and (implied := _implied_type(node)):
        node["type"] = implied
    if isinstance(node.get("type"), list):
        shared = {key: node.pop(key) for key in ("description", "default") if key in node}
        return {**shared, "anyOf": [_branch(node, kind) for kind in node["type"]]}
    if node.get("type") == "array" and not isinstance(node.get("items"), dict):
        parts = list({json.dumps(part): part for part in node.get("prefixItems", [])}.values())
        node["items"] = parts[0] if len(parts) == 1 else {"anyOf": parts} if parts else {}
    return node


def _implied_type(node: Json) -> str | list[str] | None:
    values = [node["const"]] if "const" in node else node.get("enum", ())
    if kinds := list(dict.fromkeys(_TYPES[type(value)] for value in values if type(value) in _TYPES)):
        return kinds if kinds[1:] else kinds[0]
    return "object" if "properties" in node else "array" if "items" in node else None


def _branch(node: Json, kind: str) -> Json:
    """One of a node's several types, without what concerns only the others."""
    if kind == "null":
        return {"type": "null"}
    owners = {"properties": "object", "required": "object", "additionalProperties": "object", "items": "array"}
    branch = {key: value for key, value in node.items() if owners.get(key, kind) == kind} | {"type": kind}
    takes = (kind, "integer") if kind == "number" else (kind,)
    if choices := [choice for choice in node.get("enum", ()) if _TYPES.get(type(choice)) in takes]:
        branch["enum"] = choices
    return branch


def _phrase(key: str, value: Any) -> str:
    says_nothing = {"additionalProperties": value in (True, False, {}), "uniqueItems": not value}
    if key not in _PHRASES or says_nothing.get(key):
        return ""
    items = value if key in ("enum", "prefixItems", "anyOf", "allOf") else [value]
    return _PHRASES[key].format(", ".join(_word(key, item) for item in items)) + "."


def _word(key: str, value: Any) -> str:
    if key in ("format", "pattern"):
        return str(value)
    if isinstance(value, dict) and list(value) == ["type"]:
        return str(value["type"])
    return json.dumps(value, ensure_ascii=False)
