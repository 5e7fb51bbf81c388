"""A call's arguments: parsed, repaired where nothing is lost, and held to the schema."""

import json
import math
import re
from functools import lru_cache
from typing import Any

import jsonschema_rs

from toolcrib.spec.problem import CribError, did_you_mean
from toolcrib.spec.tool import JSON_TYPES, Json

SIZE_LIMIT = 64 << 20
DEPTH_LIMIT = 64
_MOST_ERRORS = 8
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")


class _Written(float):
    """A number that remembers its spelling, so that 1.10 given for a string becomes "1.10"."""

    text: str


def _number(text: str) -> _Written:
    number = _Written(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:40]} is not a number that JSON can hold")
    number.text = text
    return number


_DECODER = json.JSONDecoder(parse_float=_number, parse_constant=_number, strict=False)


def parse(text: str) -> Json:
    """The object in a caller's JSON text. No text at all means no arguments."""
    if len(text) > SIZE_LIMIT:
        raise CribError(f"the arguments are larger than the limit of {SIZE_LIMIT >> 20} MB")
    try:
        value = _DECODER.decode(text.removeprefix("\ufeff").strip() or "{}")
        if isinstance(value, str) and value.startswith("{"):
            value = _DECODER.decode(value)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise CribError(f"the arguments are not valid JSON: {error}") from None
    if not isinstance(value, dict | None):
        raise CribError('the arguments must be a JSON object, such as {"name": "value"}')
    return value or {}


def conform(arguments: Json, schema: Json) -> Json:
    """The arguments as the schema wants them, or an error that tells a model what to change."""
    repaired: Json = _repair(arguments, schema, 0)
    validator = _validator(json.dumps(schema))
    try:
        if validator.is_valid(repaired):
            return repaired
        errors = [_explain(error, schema) for error in list(validator.iter_errors(repaired))[:_MOST_ERRORS]]
    except ValueError as error:
        errors = [str(error)]
    raise CribError("invalid arguments: " + "; ".join(errors))


@lru_cache(maxsize=1024)
def _validator(schema: str) -> jsonschema_rs.Validator:
    try:
        return jsonschema_rs.validator_for(json.loads(schema), offline=True)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise CribError(f"the tool's schema is not valid: {str(error).splitlines()[0]}") from None


def _explain(error: jsonschema_rs.ValidationError, schema: Json) -> str:
    message = error.message if len(error.message) < 400 else f"{error.message[:150]} … {error.message[-250:]}"
    if error.instance_path:
        where = ".".join(map(str, error.instance_path))
        return f"{where[:200]}: {message}"
    known = schema.get("properties", {})
    if error.schema_path == ["additionalProperties"] and isinstance(error.instance, dict):
        unknown = [key for key in error.instance if key not in known][:_MOST_ERRORS]
        hint = did_you_mean(unknown[0], known) or f"The parameters are: {', '.join(known) or 'none'}."
        return f"there is no parameter {', '.join(key[:80] for key in unknown)}. {hint}"
    return message


def _too_deep() -> CribError:
    return CribError(f"the arguments are nested deeper than the limit of {DEPTH_LIMIT} levels")


def _choices(schema: Any) -> list[Json]:
    """The alternatives that a schema offers, each with one type or none."""
    if not isinstance(schema, dict):
        return [{}]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": name} for name in schema["type"]]
    if "type" not in schema and (parts := schema.get("anyOf") or schema.get("oneOf")):
        return [choice for part in parts for choice in _choices(part)]
    return [schema]


def _repair(value: Any, schema: Any, depth: int) -> Any:
    if depth > DEPTH_LIMIT:
        raise _too_deep()
    _unicode(value)
    choices = _choices(schema)
    kind = "number" if isinstance(value, float) else JSON_TYPES.get(type(value))
    takers = (None, kind, "number" if kind == "integer" else kind)
    fitting = [choice for choice in choices if choice.get("type") in takers]
    if not fitting:
        for choice in choices:
            if (converted := _convert(value, choice["type"])) is not None:
                return _repair(converted, choice, depth)
    if isinstance(value, dict):
        return _repair_object(value, _nearest(fitting, value), depth)
    if isinstance(value, list | tuple):
        shape = fitting[0] if len(fitting) == 1 else {}
        first, rest = shape.get("prefixItems", ()), shape.get("items")
        return [_repair(item, first[i] if i < len(first) else rest, depth + 1) for i, item in enumerate(value)]
    if isinstance(value, float):
        return float(value)
    return value if type(value) in JSON_TYPES else _plain(value)


def _unicode(value: Any) -> Any:
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        raise CribError("the arguments hold text that is not valid Unicode")
    return value


def _plain(value: Any) -> Any:
    """A subclass, such as a program's StrEnum, as the JSON value that it stands for."""
    try:
        return json.loads(json.dumps(value))
    except TypeError:
        raise CribError(f"the arguments hold a {type(value).__name__}, which is not a JSON value") from None


def _nearest(shapes: list[Json], value: Json) -> Json:
    """Which of a union's objects a value is meant as; none, when that is not plain."""
    if len(shapes) > 1:
        shapes = [s for s in shapes if set(s.get("required", ())) <= value.keys() <= set(s.get("properties", value))]
    return shapes[0] if len(shapes) == 1 else {}


def _repair_object(value: Json, shape: Json, depth: int) -> Json:
    known, required = shape.get("properties", {}), shape.get("required", ())
    return {
        _unicode(key): _repair(item, known.get(key, shape.get("additionalProperties")), depth + 1)
        for key, item in value.items()
        if item is not None
        or key not in known
        or key in required
        or any(choice.get("type") == "null" for choice in _choices(known[key]))
    }


def _convert(value: Any, wanted: str) -> Any:
    """The value as another type, or None if that would lose or invent anything."""
    if wanted == "string" and isinstance(value, int | float):
        return value.text if isinstance(value, _Written) else json.dumps(value)
    if wanted == "integer" and isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else None
    if not isinstance(value, str):
        return None
    text = value.strip()
    if wanted == "boolean":
        return {"true": True, "false": False}.get(text.lower())
    opens = {"array": "[", "object": "{"}.get(wanted)
    if (opens and text.startswith(opens)) or (wanted in ("integer", "number") and _NUMBER.fullmatch(text)):
        try:
            decoded = _DECODER.decode(text)
        except (ValueError, RecursionError):
            return None
        return _convert(decoded, wanted) if wanted == "integer" and isinstance(decoded, float) else decoded
    return None
