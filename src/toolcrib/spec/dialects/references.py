"""Writing out the `$ref`s of an outside server's schema, since few providers follow them."""

from typing import Any
from urllib.parse import unquote

from toolcrib.spec.tool import Json

_MOST_NODES = 5000
"""Definitions that use each other can stand for more nodes than there is memory."""
_DEEPEST = 64

_BY_NAME = {"properties", "patternProperties", "dependentSchemas"}
_PARTS = {"items", "prefixItems", "additionalProperties", "propertyNames", "contains"}
_PARTS |= {"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
_DROPPED = {"$ref", "$defs", "definitions", "$schema", "$id"}


def inlined(root: Json) -> Json:
    """The schema with no `$ref`. One that leads back to itself, or too far, keeps only its type."""
    room = _MOST_NODES

    def walk(node: Any, inside: frozenset[str], depth: int) -> Any:
        nonlocal room
        if depth > _DEEPEST:
            return {}
        if isinstance(node, list):
            return [walk(part, inside, depth + 1) for part in node]
        if not isinstance(node, dict):
            return node
        room -= 1
        written: Json = {}
        if isinstance(reference := node.get("$ref"), str):
            target = _resolve(root, reference)
            if reference in inside or room < 0:
                target = {"type": target["type"]} if "type" in target else {}
            written = walk(target, inside | {reference}, depth + 1)
        for key, value in node.items():
            if key in _BY_NAME and isinstance(value, dict):
                written[key] = {name: walk(part, inside, depth + 1) for name, part in value.items()}
            elif key not in _DROPPED:
                written[key] = walk(value, inside, depth + 1) if key in _PARTS else value
        return written

    schema: Json = walk(root, frozenset("#"), 0)
    return schema


def _resolve(root: Json, reference: str) -> Json:
    start, *steps = unquote(reference).split("/")
    node: Any = root if start == "#" else {}
    for step in steps:
        parts = {str(n): part for n, part in enumerate(node)} if isinstance(node, list) else node
        node = parts.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(parts, dict) else None
    return node if isinstance(node, dict) else {}
