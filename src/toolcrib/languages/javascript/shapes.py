"""Putting schemas together as TypeScript puts types together."""

import json
from collections.abc import Iterable
from typing import Any

from toolcrib.languages.javascript.job import CLASS
from toolcrib.spec import Json, object_schema
from toolcrib.spec.tool import JSON_TYPES

UNDEFINED = "x-undefined"
"""Marks a type that admits `undefined`, which makes a property optional."""


def type_of(value: Any) -> Json:
    """The type that TypeScript infers from a default."""
    kind = JSON_TYPES[type(value)]
    if kind == "array":
        return array(union(map(type_of, value)) if value else {})
    return {} if kind == "null" else {"type": "number" if kind == "integer" else kind}


def literal(value: Any) -> Json:
    """The type that `as const` gives a value."""
    if isinstance(value, dict):
        return record({name: (literal(item), True) for name, item in value.items()})
    if isinstance(value, list):
        return row([literal(item) for item in value], len(value))
    return {"type": "null"} if value is None else {"type": JSON_TYPES[type(value)], "enum": [value]}


def array(items: Json) -> Json:
    return {"type": "array", "items": items}


def row(items: list[Json], least: int, rest: Json | None = None) -> Json:
    """A tuple. `items` covers every place, for the clients that know no `prefixItems`."""
    schema = {**array(union([*items, rest] if rest is not None else items)), "minItems": least}
    if any(item != schema["items"] for item in items):
        schema["prefixItems"] = items
    return schema if rest is not None else {**schema, "maxItems": len(items)}


def record(fields: dict[str, tuple[Json, bool]], others: Json | None = None) -> Json:
    """An object, from each property's schema and whether it is required."""
    required = [name for name, (schema, needed) in fields.items() if needed and UNDEFINED not in schema]
    schema = object_schema({name: schema for name, (schema, _) in fields.items()}, required, closed=others is None)
    return {**schema, "additionalProperties": others} if others else schema


def fields(schema: Json) -> dict[str, tuple[Json, bool]]:
    required = set(schema.get("required", ()))
    return {name: (part, name in required) for name, part in schema.get("properties", {}).items()}


def others(schema: Json) -> Json | None:
    """The schema of the properties that an object does not name, if it may have any."""
    extra = schema.get("additionalProperties", {})
    return None if extra is False else extra


def branches(schema: Json) -> list[Json]:
    return list(schema.get("anyOf", [schema]))


def union(members: Iterable[Json]) -> Json:
    """Literals of one type become one enum."""
    found: dict[str, Json] = {}
    enums: dict[str, dict[Any, None]] = {}
    mark = {}
    for member in members:
        if UNDEFINED in member:
            mark = {UNDEFINED: True}
            member = without(member, UNDEFINED)
        for branch in branches(member):
            if branch.keys() == {"type", "enum"}:
                enums.setdefault(branch["type"], {}).update(dict.fromkeys(branch["enum"]))
                found.setdefault(branch["type"], branch)
            else:
                found.setdefault(json.dumps(branch), branch)
    for kind, values in enums.items():
        found[kind] = (
            {"type": kind}
            if values.keys() == {True, False} and kind == "boolean"
            else {"type": kind, "enum": [*values]}
        )
        if json.dumps({"type": kind}) in found:
            del found[kind]
    choices = [{}] if "{}" in found else list(found.values())
    return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | mark


def intersection(members: list[Json]) -> Json:
    """Objects are merged, with the last word to the last. Beside any other type, an object is only a brand."""
    plain = [member for member in members if member.get("type") not in ("object", None)]
    if plain:
        return plain[0]
    objects = [flattened(member) for member in members]
    extras = [extra for extra in map(others, objects) if extra is not None]
    return record(
        {name: part for each in objects for name, part in fields(each).items()}, extras[0] if extras else None
    )


def flattened(schema: Json) -> Json:
    """A union of objects as one object that admits each of them."""
    if "anyOf" not in schema:
        return schema
    objects = [branch for branch in schema["anyOf"] if branch.get("type") == "object"]
    found: dict[str, list[tuple[Json, bool]]] = {}
    for branch in objects:
        for name, part in fields(branch).items():
            found.setdefault(name, []).append(part)
    merged = {
        name: (union(part for part, _ in uses), sum(needed for _, needed in uses) == len(objects))
        for name, uses in found.items()
    }
    return record(merged, {} if any(others(branch) is not None for branch in objects) else None)


def not_null(schema: Json) -> Json:
    rest = [branch for branch in schema.get("anyOf", ()) if branch.get("type") != "null"]
    return union(rest) | without(schema, "anyOf") if rest else schema


def without(schema: Json, *keys: str) -> Json:
    return {name: value for name, value in schema.items() if name not in keys}


def published(schema: Json) -> Json:
    """The schema without the reader's marks."""
    clean = without(schema, CLASS, UNDEFINED)
    if clean.get("anyOf") == []:
        return {"type": "null"} | without(clean, "anyOf")
    for name, value in clean.items():
        if name in ("items", "additionalProperties") and value:
            clean[name] = published(value)
        elif name in ("anyOf", "prefixItems"):
            clean[name] = [published(part) for part in value]
        elif name == "properties":
            clean[name] = {key: published(part) for key, part in value.items()}
    return clean


def overlaid(declared: Json, documented: Json) -> Json:
    """A type with what a comment adds to it: descriptions, defaults, and a type where it has none."""
    notes = {name: documented[name] for name in ("description", "default") if name in documented}
    if "properties" in declared and "properties" in documented:
        found = fields(declared)
        for name, (part, needed) in fields(documented).items():
            found[name] = (
                (overlaid(found[name][0], part), found[name][1] and needed) if name in found else (part, needed)
            )
        return declared | record(found, others(declared)) | notes
    vague = without(declared, "description", "default") in ({}, {"type": "object"})
    narrowed = (declared.get("type"), documented.get("type")) == ("number", "integer")
    return declared | (documented if vague or narrowed else notes)


def admits(schema: Json, value: Any) -> bool:
    kind = JSON_TYPES[type(value)]
    kinds = (None, kind, "number" if kind == "integer" else kind)
    return any(branch.get("type") in kinds and value in branch.get("enum", [value]) for branch in branches(schema))
