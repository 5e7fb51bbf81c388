"""A function's parameters: the schema that callers are held to, and what the launcher needs to pass them."""

import ast
import json
from collections.abc import Iterator
from typing import NamedTuple

from toolcrib.languages.python import known
from toolcrib.languages.python.docstrings import Entry
from toolcrib.languages.python.hints import UNKNOWN, Hints, Scope
from toolcrib.languages.python.inlining import inline, without_null
from toolcrib.languages.python.records import Field, definitions, is_field, read_docstring, with_default
from toolcrib.languages.python.sources import Function, Sources, last_name
from toolcrib.spec import Json, object_schema


class Signature(NamedTuple):
    description: str
    schema: Json
    details: Json


def read_signature(function: Function, sources: Sources) -> Signature:
    hints, scope = Hints(sources), Scope(sources.script, function.lineno)
    parameters = list(_parameters(function.args))
    docstring = read_docstring(function, {parameter.arg for parameter, _ in parameters}, hints, scope)
    entries = docstring.entries
    fields = {p.arg: _field(p, default, entries.get(p.arg, Entry()), hints) for p, default in parameters}
    named = set(fields)
    extra, others = _keyword_arguments(function.args, entries, named, hints)
    defined = definitions(hints)
    if "$ref" in extra:
        record = defined[extra["$ref"]]
        extra = {k: Field(v, k not in record["required"]) for k, v in record.get("properties", {}).items()}
    fields = {**fields, **{name: field for name, field in extra.items() if name not in named}}

    properties: Json = {}
    required: list[str] = []
    nullable: list[str] = []
    for name, field in fields.items():
        plain, whole = inline(field.schema, defined)
        if not whole:
            message = f"the type of {name} is too large to spell out, so its inner parts are left open"
            hints.warn(message, scope, "Give the tool simpler parameters.")
        properties[name], takes_none = without_null(plain)
        if not field.has_default:
            (nullable if takes_none else required).append(name)
    schema = object_schema(properties, required, closed=others is None)
    if others and (plain := inline(others, defined)[0]):
        schema["additionalProperties"] = plain

    details: Json = {"nullable": nullable} if nullable else {}
    typed = {"properties": {name: field.schema for name, field in fields.items()}, "additionalProperties": others}
    inspect = bool(function.args.posonlyargs) or any(is_field(default) for _, default in parameters)
    if inspect or '"how": ' in json.dumps([typed, defined]):
        details["signature"] = {"schema": typed, "definitions": defined, "inspect": inspect}
    return Signature(docstring.description, schema, details)


def _parameters(arguments: ast.arguments) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    positional = arguments.posonlyargs + arguments.args
    padding: list[ast.expr | None] = [None] * (len(positional) - len(arguments.defaults))
    yield from zip(positional, [*padding, *arguments.defaults], strict=True)
    yield from zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)


def _field(parameter: ast.arg, default: ast.expr | None, entry: Entry, hints: Hints) -> Field:
    scope = Scope(hints.sources.script, parameter.lineno)
    if parameter.annotation:
        schema = hints.schema(parameter.annotation, scope)
    else:
        schema = hints.from_prose(entry.type, scope) if entry.type else _untyped(parameter.arg, default, hints, scope)
        if entry.optional:
            schema = {"anyOf": [schema, {"type": "null"}]}
    return with_default(_described(schema, entry), default, hints, scope)


def _described(schema: Json, entry: Entry) -> Json:
    return {**schema, "description": entry.description} if entry.description else schema


def _untyped(name: str, default: ast.expr | None, hints: Hints, scope: Scope) -> Json:
    """The type of its default; else text, as in llm-functions."""
    value = hints.constant(default, scope) if default else UNKNOWN
    if isinstance(value, list | dict):
        return {"type": "array", "items": {}} if isinstance(value, list) else {"type": "object"}
    if value is not None and value is not UNKNOWN:
        return {"type": known.KINDS[type(value)]}
    hints.warn(f"{name} has no type, so it is taken as text", scope, f"Give it one, such as `{name}: str`.")
    return {"type": "string"}


def _keyword_arguments(
    arguments: ast.arguments, entries: dict[str, Entry], named: set[str], hints: Hints
) -> tuple[Json, Json | None]:
    """What `**kwargs` takes: the fields that have names, or a reference to them; and the type of any others."""
    if not (rest := arguments.kwarg):
        return {}, None
    scope = Scope(hints.sources.script, rest.lineno)
    if isinstance(rest.annotation, ast.Subscript) and last_name(rest.annotation) == "Unpack":
        record = hints.schema(rest.annotation.slice, scope)
        return (record, None) if "$ref" in record else ({}, {})
    others = hints.schema(rest.annotation, scope) if rest.annotation else {}
    taken = {*named, rest.arg, arguments.vararg and arguments.vararg.arg}
    documented = {
        name: Field(_described(hints.from_prose(entry.type, scope) if entry.type else others, entry), True)
        for name, entry in entries.items()
        if name not in taken
    }
    return documented, others
