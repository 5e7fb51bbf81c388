"""The types that JavaScript, JSDoc and TypeScript have built in. Each raises ValueError where it has no answer."""

from toolcrib.languages.javascript import shapes
from toolcrib.languages.javascript.job import CLASS
from toolcrib.spec import Json

_PLAIN: dict[str, Json] = {
    **{name: {"type": name} for name in ("string", "number", "integer", "boolean", "object", "null")},
    **{name: {"anyOf": [], shapes.UNDEFINED: True} for name in ("undefined", "void", "never")},
    **{name: {} for name in ("any", "unknown")},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "array": shapes.array({}),
    "bigint": {"type": "integer", CLASS: "BigInt"},
    "date": {"type": "string", "format": "date-time", CLASS: "Date"},
    "url": {"type": "string", "format": "uri", CLASS: "URL"},
}


def named(name: str, given: list[Json]) -> Json | None:
    match name, given:
        case _, []:
            return _PLAIN.get(name.lower())
        case "Array" | "array" | "ReadonlyArray" | "Iterable", [items]:
            return shapes.array(items)
        case "Set" | "ReadonlySet", [items]:
            return {**shapes.array(items), CLASS: "Set"}
        case "Map" | "ReadonlyMap", [{"type": "string"}, values]:
            return {"type": "object", "additionalProperties": values, CLASS: "Map"}
        case "Record", [{"enum": names}, values]:
            return shapes.record({str(each): (values, True) for each in names})
        case "Record" | "Object" | "object", [_, values]:
            return {"type": "object", "additionalProperties": values} if values else {"type": "object"}
        case "Readonly", [schema]:
            return schema
        case "NonNullable", [schema]:
            return shapes.without(shapes.not_null(schema), shapes.UNDEFINED)
        case "Partial" | "Required", [{"properties": found} as schema]:
            return {**schema, "required": list(found) if name == "Required" else []}
        case "Pick" | "Omit", [{"properties": _} as schema, {"enum": names}]:
            chosen = set(names)
            kept = {key: part for key, part in shapes.fields(schema).items() if (key in chosen) == (name == "Pick")}
            return shapes.record(kept, None if name == "Pick" else shapes.others(schema))
        case "Extract" | "Exclude", [{"enum": values} as schema, {"enum": names}]:
            chosen = set(names)
            return {**schema, "enum": [value for value in values if (value in chosen) == (name == "Extract")]}
    return None


def keys(schema: Json) -> Json:
    """`keyof T`"""
    if not schema.get("properties"):
        raise ValueError
    return {"type": "string", "enum": list(schema["properties"])}


def lookup(schema: Json, index: Json) -> Json:
    """`T[K]`"""
    if schema.get("type") == "array" and index == {"type": "number"}:
        return dict(schema["items"])
    found = schema.get("properties", {})
    if "enum" not in index or not found.keys() >= set(index["enum"]):
        raise ValueError
    return shapes.union(found[name] for name in index["enum"])
