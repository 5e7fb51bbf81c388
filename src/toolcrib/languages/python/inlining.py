"""From the schemas of `hints.py` to plain JSON Schema, with no `$ref`."""

import json

from toolcrib.spec import Json

MOST_NODES = 2000
_PRIVATE = {"how", "class", "keys", "example", "unit", "$ref", "anyOf"}
_ALREADY_PLAIN = {"type", "description", "default"}
_NUMERIC = ("integer", "number")
_APPLIES_TO = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), _NUMERIC),
    **dict.fromkeys(("minLength", "maxLength"), ("string", "array", "object")),
    "pattern": ("string",),
}
_COUNTED = {"array": "Items", "object": "Properties"}


class _TooLarge(Exception):
    pass


def inline(schema: Json, definitions: Json) -> tuple[Json, bool]:
    """The plain schema, and whether it is whole. Types that each use the next twice would double it at every level."""
    if schema.keys() <= _ALREADY_PLAIN:
        return dict(schema), True
    for depth in (32, 8, 4, 2, 1):
        inliner = _Inliner(definitions, depth)
        try:
            return inliner.expand(schema, ()), inliner.whole
        except _TooLarge:
            continue
    return _Inliner(definitions, 0).expand(schema, ()), False


def without_null(schema: Json) -> tuple[Json, bool]:
    """A plain schema without its null branch, and whether it had one."""
    branches = [branch for branch in schema.get("anyOf", ()) if branch.get("type") != "null"]
    if len(branches) == len(schema.get("anyOf", ())):
        return schema, False
    return {**_union(branches), **{key: value for key, value in schema.items() if key != "anyOf"}}, True


class _Inliner:
    def __init__(self, definitions: Json, depth: int) -> None:
        self.definitions, self.depth = definitions, depth
        self.nodes, self.whole = 0, True

    def expand(self, schema: Json, trail: tuple[str, ...]) -> Json:
        self.nodes += bool(trail)
        if self.nodes > MOST_NODES:
            raise _TooLarge
        own = {key: value for key, value in schema.items() if key not in _PRIVATE}
        if "$ref" in schema:
            return _overlay(self._follow(schema["$ref"], trail), own)
        if "anyOf" in schema:
            return _overlay(_union([self.expand(branch, trail) for branch in schema["anyOf"]]), own)
        if "properties" in own:
            own["properties"] = {name: self.expand(each, trail) for name, each in own["properties"].items()}
        if "items" in own:
            own["items"] = self.expand(own["items"], trail)
        if "prefixItems" in own:
            items = [self.expand(each, trail) for each in own.pop("prefixItems")]
            # Many clients read only `items`, so it gives at least the outline of each.
            if any(item != items[0] for item in items):
                own["prefixItems"] = items
                items = [{"type": item["type"]} if item.get("type") not in (None, "array") else {} for item in items]
            own["items"] = _union(items)
        if isinstance(values := own.get("additionalProperties"), dict):
            del own["additionalProperties"]
            own |= {"additionalProperties": plain} if (plain := self.expand(values, trail)) else {}
        if schema.get("keys"):
            own |= _key_rule(self.expand(schema["keys"], trail))
        if "unit" in schema:
            own["description"] = f"{own.get('description', '').rstrip('.')}. {schema['unit']}".lstrip(". ")
        return _overlay({"type": own["type"]} if "type" in own else {}, own)

    def _follow(self, address: str, trail: tuple[str, ...]) -> Json:
        target = self.definitions[address]
        if address not in trail and len(trail) < self.depth:
            return self.expand(target, (*trail, address))
        self.whole = self.whole and address in trail
        return {"type": "object"} if target.get("type") == "object" else {}


def _overlay(schema: Json, more: Json) -> Json:
    """Add a description, a default or constraints. A constraint goes to each branch that it can apply to."""
    merged = {**schema, **{key: value for key, value in more.items() if key not in _APPLIES_TO}}
    limits = {key: value for key, value in more.items() if key in _APPLIES_TO}
    if limits and "anyOf" in schema:
        return {**merged, "anyOf": [_overlay(branch, limits) for branch in schema["anyOf"]]}
    kind = schema.get("type", "")
    for key, value in limits.items():
        if kind in _APPLIES_TO[key]:
            merged[key.replace("Length", _COUNTED.get(kind, "Length"))] = value
    return merged


def _union(branches: list[Json]) -> Json:
    """Flat, with no repeats, and with the literals of each type in one enum."""
    merged: dict[str, Json] = {}
    for branch in (each for outer in branches for each in outer.get("anyOf", [outer])):
        if not branch:
            return {}
        if branch.keys() == {"type", "enum"}:
            merged.setdefault(branch["type"], {**branch, "enum": []})["enum"] += branch["enum"]
        else:
            merged[json.dumps(branch, sort_keys=True)] = branch
    if '{"type": "number"}' in merged:
        merged.pop('{"type": "integer"}', None)
    flat = [{**each, "enum": list(dict.fromkeys(each["enum"]))} if "enum" in each else each for each in merged.values()]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}


def _key_rule(keys: Json) -> Json:
    if "enum" in keys:
        return {"propertyNames": {"enum": [key if isinstance(key, str) else json.dumps(key) for key in keys["enum"]]}}
    if keys.get("type") in _NUMERIC:
        fraction = r"(\.[0-9]+)?" * (keys["type"] == "number")
        return {"propertyNames": {"pattern": f"^-?(0|[1-9][0-9]*){fraction}$"}}
    return {}
