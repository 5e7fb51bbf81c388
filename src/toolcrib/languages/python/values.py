"""JSON into the objects that a function asks for, and its result back into JSON.

Like the launcher, which loads it, this runs in the tool's own interpreter: Python 3.9 or later, with no toolcrib.
It follows the schemas of `hints.py`, and so never evaluates an annotation.
"""

from __future__ import annotations

import json
import sys
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]

_KINDS: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}


def call(function: Callable[..., Any], arguments: Json, signature: Json) -> Any:
    named = _Builder(signature["definitions"]).fields(arguments, signature["schema"], "")
    if not signature["inspect"]:
        return function(**named)
    import inspect

    ordered = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in named and type(parameter.default).__name__ == "FieldInfo":
            named[name] = parameter.default.get_default(call_default_factory=True)
        if parameter.kind is parameter.POSITIONAL_ONLY:
            ordered.append(named.pop(name, parameter.default))
    return function(*ordered, **named)


class InvalidArgument(ValueError):
    """A value that fits the schema, but that its type refuses."""


class _Builder:
    def __init__(self, definitions: Json) -> None:
        self.definitions = definitions

    def fields(self, value: Json, schema: Json, where: str) -> Json:
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {
            self.key(key, schema.get("keys"), where): self.build(item, known.get(key, other), f"{where}.{key}")
            for key, item in value.items()
        }

    def key(self, key: str, schema: Json | None, where: str) -> Any:
        if not schema:
            return key
        return self.build(key if self.fitting(key, schema) else json.loads(key), schema, where)

    def build(self, value: Any, schema: Json, where: str) -> Any:
        if value is None:
            return None
        # An integer stays one for `float | int`.
        choices = sorted(self.fitting(value, schema), key=lambda choice: choice.get("how") == "number")
        for choice in choices[:-1]:
            try:
                return self.build_as(value, choice, where)
            except InvalidArgument:
                continue
        if choices:
            return self.build_as(value, choices[-1], where)
        raise InvalidArgument(f"{where[1:]}: {json.dumps(value)[:200]} does not fit its type")

    def fitting(self, value: Any, schema: Json, seen: set[str] | None = None) -> list[Json]:
        """The branches of a union that a value could be meant as."""
        seen = set() if seen is None else seen
        if "$ref" in schema:
            if schema["$ref"] in seen:
                return []
            seen.add(schema["$ref"])
            return self.fitting(value, self.definitions[schema["$ref"]], seen)
        if "anyOf" in schema:
            return [choice for branch in schema["anyOf"] for choice in self.fitting(value, branch, seen)]
        if "type" in schema and type(value) not in _KINDS[schema["type"]]:
            return []
        if "enum" in schema and value not in schema["enum"]:
            return []
        if "prefixItems" in schema and len(value) != len(schema["prefixItems"]):
            return []
        if "properties" in schema:
            allowed = schema["properties"] if schema.get("additionalProperties") is False else value
            if not set(schema["required"]) <= set(value) <= set(allowed):
                return []
        return [schema]

    def build_as(self, value: Any, schema: Json, where: str) -> Any:
        how = schema.get("how")
        if how == "pydantic":
            pass
        elif schema.get("type") == "object":
            value = self.fields(value, schema, where)
        elif schema.get("type") == "array":
            shapes = schema.get("prefixItems") or [schema["items"]] * len(value)
            value = [self.build(item, shapes[i], f"{where}.{i}") for i, item in enumerate(value)]
        if not how:
            return value
        kind = _find(schema["class"])
        try:
            return _MAKERS[how](kind, value)
        except (ValueError, TypeError, ArithmeticError, KeyError) as error:
            raise InvalidArgument(f"{where[1:]}: {_reason(error, value, schema)}") from None


def _find(name: str) -> Any:
    module, _, path = name.partition(":")
    found = sys.modules.get(module) or import_module(module)
    for part in path.split("."):
        found = getattr(found, part)
    return found


def _reason(error: Exception, value: Any, schema: Json) -> str:
    if schema["how"] == "pydantic" and hasattr(error, "errors"):
        return "; ".join(": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
    if isinstance(value, (dict, list)):
        return str(error)
    example = f", such as {schema['example']}" if "example" in schema else ""
    return f"{json.dumps(value, ensure_ascii=False)[:200]} is not a valid {schema['class'].partition(':')[2]}{example}"


def _validated(kind: Any, value: Any) -> Any:
    if hasattr(kind, "parse_obj") and not hasattr(kind, "model_validate"):
        return kind.parse_obj(value)
    validate = getattr(kind, "model_validate_json", None) or import_module("pydantic").TypeAdapter(kind).validate_json
    # The schema has the fields' own names where a model computes its aliases. Pydantic takes them since 2.11.
    options = {"by_name": True} if "by_name" in getattr(validate, "__kwdefaults__", ()) else {}
    return validate(json.dumps(value), **options)


_MAKERS: dict[str, Callable[[Any, Any], Any]] = {
    "call": lambda kind, value: kind(value),
    "number": lambda kind, value: kind(value),
    "digits": lambda kind, value: kind(str(value)),
    "encode": lambda kind, value: kind(value, "utf-8"),
    "iso": lambda kind, value: kind.fromisoformat(value[:-1] + "+00:00" if value[-1:] in "Zz" else value),
    "seconds": lambda kind, value: kind(seconds=value),
    "member": lambda kind, value: kind[value],
    "fields": lambda kind, value: kind(**value),
    "pydantic": _validated,
}


def plain(value: Any) -> Any:
    """Any result as the values that JSON has."""
    if _is(value, "enum", "Enum"):
        return plain(value.value)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if value - value == 0 else json.dumps(value)
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, (set, frozenset)):
        return sorted(map(plain, value), key=lambda item: (0, item) if type(item) in (int, float) else (1, str(item)))
    if isinstance(value, type):
        return value.__name__
    return _plain_object(value)


def _plain_object(value: Any) -> Any:
    from collections.abc import Iterator, Mapping, MappingView, Sequence

    if isinstance(value, Mapping):
        return {_key(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, (Sequence, Iterator, MappingView)):
        return [plain(item) for item in value]  # type: ignore[union-attr]
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: plain(getattr(value, field.name)) for field in import_module("dataclasses").fields(value)}
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(mode="json"))
    if _is(value, "pandas", "DataFrame"):
        named = any(value.index.names)
        return plain((value.reset_index() if named else value).to_dict("records"))
    for method in ("isoformat", "total_seconds", "to_dict", "tolist", "dict", "__fspath__"):
        if callable(getattr(value, method, None)):
            return plain(getattr(value, method)())
    if str(value) == object.__repr__(value) and hasattr(value, "__dict__"):
        return {name: plain(item) for name, item in vars(value).items() if not name.startswith("_")}
    return str(value)


def _is(value: Any, module: str, name: str) -> bool:
    """`isinstance`, for a class that cannot have instances unless the tool has imported it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key, ensure_ascii=False)
