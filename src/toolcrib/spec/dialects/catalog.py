"""For a host's own screens, where a person picks a tool and fixes some of its parameters."""

import re

from toolcrib.spec.dialects.narrowing import narrow
from toolcrib.spec.tool import Json, Tool

_BETWEEN_WORDS = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")


def declare(tool: Tool) -> Json:
    schema = narrow(tool.parameters)
    required = set(schema.get("required", ()))
    return {
        "name": tool.name,
        "label": _label(tool.name),
        "description": tool.description,
        "read_only": tool.meta.read_only,
        "needs_approval": tool.meta.confirm,
        "parameters": [_parameter(name, part, name in required) for name, part in schema["properties"].items()],
    }


def _parameter(name: str, schema: Json, is_required: bool) -> Json:
    return {
        "name": name,
        "label": _label(name),
        "description": schema.get("description", ""),
        "required": is_required,
        "schema": {key: value for key, value in schema.items() if key != "description"},
    }


def _label(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).strip().capitalize() or name
