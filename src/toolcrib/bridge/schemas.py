"""From whatever a server declares to a schema that our validator compiles and every dialect can render.

Mending only ever loosens a schema, so no good call is refused. The server still checks all that it asked for.
"""

import json
import math
from collections.abc import Callable
from typing import Any

from toolcrib.bridge.secrets import Hide
from toolcrib.spec import CribError, Json
from toolcrib.spec.arguments import conform
from toolcrib.spec.dialects.references import inlined
from toolcrib.spec.tool import JSON_TYPES

_DEEPEST = 20
"""AIChat reads JSON up to 128 levels deep, and one of ours can take four of those."""
_MOST_CHARACTERS = 200_000
_OTHER_SPELLINGS = {"int": "integer", "float": "number", "str": "string", "bool": "boolean", "dict": "object"}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**32


def _is_pattern(value: Any) -> bool:
    try:
        conform({}, {"pattern": value})
    except CribError:
        return False
    return True


_VALUES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("title", "description", "format"), lambda value: isinstance(value, str)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _is_number),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"), _is_count),
    **dict.fromkeys(("const", "default"), lambda _: True),
    "enum": lambda value: isinstance(value, list) and bool(value),
    "examples": lambda value: isinstance(value, list),
    "multipleOf": lambda value: _is_number(value) and value > 0,
    "pattern": _is_pattern,
    "required": lambda value: isinstance(value, list) and all(isinstance(name, str) for name in value),
    "uniqueItems": lambda value: isinstance(value, bool),
}
"""The keywords that hold no schema, and what each must hold to be kept."""


def mended(schema: Json, hide: Hide) -> Json:
    room = _MOST_CHARACTERS

    def mend(node: Any, depth: int) -> Json:
        nonlocal room
        if not isinstance(node, dict) or depth > _DEEPEST or room < 0:
            return {}
        kept = _values(node, hide)
        room -= len(json.dumps(kept))
        # Two branches of a `oneOf` may come to overlap once they are loosened.
        for key, parts in (("anyOf", node.get("anyOf") or node.get("oneOf")), ("allOf", node.get("allOf"))):
            if isinstance(parts, list) and parts:
                kept[key] = [mend(part, depth + 1) for part in parts]
        if (kinds := _kinds(node)) and not (kinds[1:] and kept.keys() & {"anyOf", "allOf"}):
            kept = {"type": kinds if kinds[1:] else kinds[0], **kept}
        if isinstance(properties := node.get("properties"), dict):
            kept["properties"] = {clean(name): mend(part, depth + 1) for name, part in properties.items()}
        if "patternProperties" not in node and isinstance(rest := node.get("additionalProperties"), bool | dict):
            kept["additionalProperties"] = rest if isinstance(rest, bool) else mend(rest, depth + 1)
        items = node.get("items")
        if isinstance(first := node.get("prefixItems", items), list) and first:
            kept["prefixItems"] = [mend(part, depth + 1) for part in first]
        if isinstance(items, dict):
            kept["items"] = mend(items, depth + 1)
        return kept

    root = mend(inlined(schema), 0)
    return {**root, "type": "object", "properties": root.get("properties", {}), "required": root.get("required", [])}


def clean(text: str) -> str:
    """Without halves of surrogate pairs, for which AIChat would refuse the whole file."""
    return text.encode(errors="replace").decode()


def _values(node: Json, hide: Hide) -> Json:
    kept: Json = {}
    for key, value in node.items():
        if key in ("title", "description") and isinstance(value, str):
            kept[key] = hide(clean(value))
        elif key in _VALUES and _is_portable(value, hide) and _VALUES[key](value):
            kept[key] = list(dict.fromkeys(value)) if key == "required" else value
    if node.get("nullable") is True and "enum" in kept and None not in kept["enum"]:
        kept["enum"] = [*kept["enum"], None]
    return kept


def _is_portable(value: Any, hide: Hide, depth: int = 0) -> bool:
    """Whether every reader of JSON takes this value, and it holds no secret."""
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < 8 and all(_is_portable(part, hide, depth + 1) for part in parts)
    if isinstance(value, str):
        return hide(clean(value)) == value
    return not _is_number(value) or (abs(value) < 1e308 and math.isfinite(value))


def _kinds(node: Json) -> list[str]:
    """Its types; none if any is unknown."""
    written = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    kinds = [_OTHER_SPELLINGS.get(name, name) for name in (str(kind).lower() for kind in written)]
    if not (kinds and set(kinds) <= set(JSON_TYPES.values())):
        return []
    return list(dict.fromkeys([*kinds, "null"] if node.get("nullable") is True else kinds))
