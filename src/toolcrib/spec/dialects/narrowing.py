"""Fitting a schema to the keywords that a client understands. What cannot be carried is said in the description."""

import json
from collections.abc import Callable
from typing import Any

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
    "allOf": "All of: {}",
    "not": "Not: {}",
}


def narrow(schema: Any, carries: Callable[[str, Any], bool]) -> Json:
    """The schema with only what `carries(keyword, value)` accepts, one `type` a node, and `items` on every array."""
    kept: Json = {}
    notes = []
    for key, value in _plain(schema).items():
        if not carries(key, value):
            notes.append(_phrase(key, value))
        elif key == "properties":
            kept[key] = {name: narrow(part, carries) for name, part in value.items()}
        elif key == "anyOf":
            kept[key] = [narrow(part, carries) for part in value]
        else:
            kept[key] = narrow(value, carries) if key == "items" else value
    if any(notes):
        described = kept.get("description", "").rstrip()
        described += "." if described[-1:].isalnum() else ""
        kept["description"] = " ".join(filter(None, [described, *notes]))
    return kept


def _plain(schema: Any) -> Json:
    node = dict(schema) if isinstance(schema, dict) else {}
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node.get("const"), str):
        node["enum"] = [node.pop("const")]
    if isinstance(node.get("type"), list):
        shared = {key: node.pop(key) for key in ("description", "default") if key in node}
        return {**shared, "anyOf": [{"type": "null"} if t == "null" else {**node, "type": t} for t in node["type"]]}
    if node.get("type") == "array" and not isinstance(node.get("items"), dict):
        parts = list({json.dumps(part): part for part in node.get("prefixItems", [])}.values())
        node["items"] = parts[0] if len(parts) == 1 else {"anyOf": parts} if parts else {}
    return node


def _phrase(key: str, value: Any) -> str:
    says_nothing = {"additionalProperties": value in (True, False, {}), "uniqueItems": not value}
    if key not in _PHRASES or says_nothing.get(key):
        return ""
    items = value if key in ("enum", "prefixItems") else [value]
    return _PHRASES[key].format(", ".join(_word(key, item) for item in items)) + "."


def _word(key: str, value: Any) -> str:
    if key in ("format", "pattern"):
        return str(value)
    if isinstance(value, dict) and list(value) == ["type"]:
        return str(value["type"])
    return json.dumps(value, ensure_ascii=False)
