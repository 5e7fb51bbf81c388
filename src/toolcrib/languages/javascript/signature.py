"""A function's parameters, from its JSDoc, its TypeScript types and its code."""

import re
from typing import NamedTuple

from tree_sitter import Node

from toolcrib.languages.javascript import jsdoc, shapes, syntax
from toolcrib.languages.javascript.module import Binding, constant
from toolcrib.languages.javascript.syntax import field, key, parts, text
from toolcrib.languages.javascript.types import Scope, Types
from toolcrib.spec import Json

_Fields = dict[str, tuple[Json, bool]]
_UNUSED = re.compile(r"_.*|ctx|context")
"""What other frameworks pass after the arguments."""


class Signature(NamedTuple):
    schema: Json
    positional: list[str] | None = None
    """The names, if the function takes them one by one rather than in an object."""


class _Parameter(NamedTuple):
    pattern: Node
    type: Node | None
    default: Node | None
    optional: bool
    comments: tuple[Node, ...]


def signature(function: Binding, doc: jsdoc.Doc, doc_scope: Scope, types: Types) -> Signature:
    """Most functions take one object. The code of one that a wrapper makes cannot be seen, so its comment decides."""
    scope = types.generic(function.node, [], Scope(function.module))
    parameters = _parameters(function.node)
    names = [text(parameter.pattern) for parameter in parameters]
    tags = types.tags(doc.params, doc_scope)
    if parameters and parameters[0].type:
        declared = types.convert(parameters[0].type, scope)
    elif annotation := function.module.annotations.get(function.node):
        declared = types.argument(annotation, scope)
    elif annotation := jsdoc.parse_type(jsdoc.bracketed(doc.tags["type"], "{")[0]) if "type" in doc.tags else None:
        declared = types.argument(annotation, doc_scope._replace(line=syntax.line(function.node)))
    else:
        declared = {}
    if not parameters or not _is_positional(parameters, declared, tags):
        schema = _one_object(declared, names, tags, doc, doc_scope, types)
        found, others = shapes.fields(schema), shapes.others(schema)
        if parameters and parameters[0].pattern.type == "object_pattern":
            found = _destructured(parameters[0].pattern, found, scope, types, typed=bool(schema))
        elif not schema and parameters and not names[0].startswith("_"):
            if not parameters[0].type and not doc.params:
                _untyped(names[0], parameters[0].pattern, scope, types)
            return Signature(_root({}, {}))
        return Signature(_root(found, others if schema else None))
    found = {}
    for name, parameter in zip(names, parameters, strict=True):
        schema = declared if not found else types.convert(parameter.type, scope) if parameter.type else {}
        schema = types.documented(schema, jsdoc.read(parameter.comments), scope, syntax.line(parameter.pattern))
        noted, needed = tags.get(name, ({}, True))
        schema = _with_default(shapes.overlaid(schema, noted), parameter.default, scope)
        if (
            not parameter.type
            and not _is_typed(schema)
            and not any(tag.name == name and tag.type for tag in doc.params)
        ):
            _untyped(name, parameter.pattern, scope, types)
        found[name] = schema, needed and not parameter.optional
    return Signature(_root(found, None), names)


def _parameters(function: Node) -> list[_Parameter]:
    if only := field(function, "parameter"):
        return [_Parameter(only, None, None, False, ())]
    listed = field(function, "parameters")
    found = []
    for node, above, beside in syntax.commented(listed) if listed else ():
        pattern = field(node, "pattern") or field(node, "left") or node
        default = field(node, "value") or field(node, "right")
        if pattern.type not in ("this", "rest_pattern"):
            optional = bool(default) or node.type == "optional_parameter"
            found.append(_Parameter(pattern, field(node, "type"), default, optional, above or beside))
    return found


def _is_typed(schema: Json) -> bool:
    return "type" in schema or "anyOf" in schema


def _is_object(schema: Json) -> bool:
    return all(branch.get("type") in ("object", "null") for branch in shapes.branches(schema))


def _is_positional(parameters: list[_Parameter], first: Json, tags: _Fields) -> bool:
    if any(parameter.pattern.type != "identifier" for parameter in parameters):
        return False
    first = shapes.overlaid(first, tags.get(text(parameters[0].pattern), ({}, True))[0])
    if _is_typed(first) and not _is_object(first):
        return True
    if not _is_typed(first) and parameters[0].default and parameters[0].default.type != "object":
        return True
    later = (each for each in parameters[1:] if not _UNUSED.fullmatch(text(each.pattern)))
    return any(each.type or text(each.pattern) in tags for each in later)


def _one_object(declared: Json, names: list[str], tags: _Fields, doc: jsdoc.Doc, scope: Scope, types: Types) -> Json:
    """The type of the one object, which is empty if nothing says."""
    declared = shapes.flattened(declared)
    first, (noted, _) = next(iter(tags.items()), ("", ({}, True)))
    whole = first in names or (len(tags) == 1 and first not in declared.get("properties", ()) and _is_object(noted))
    if tags and not whole and (_is_typed(noted) or declared or len(tags) > 1):
        # Each tag names a property, as in `@param {string} city` above `function ({ city })`.
        noted = shapes.record(tags)
    schema = shapes.overlaid(declared, shapes.flattened(noted))
    if "properties" not in schema and (loose := [each for each in doc.typedefs if each.properties]):
        # llm-functions reads the `@property` tags, whatever `@param` says.
        return types.typedef(loose[-1], scope)
    return schema if _is_typed(schema) else {}


def _destructured(pattern: Node, found: _Fields, scope: Scope, types: Types, *, typed: bool) -> _Fields:
    """Add what `{ name, limit = 10 }` tells: defaults, and names where no type lists them."""
    listed = typed and bool(found)
    for entry in parts(pattern):
        name = key(field(entry, "key") or field(entry, "left") or entry)
        default = field(field(entry, "value") or entry, "right")
        if entry.type == "rest_pattern":
            continue
        if name in found:
            schema, needed = found[name]
            found[name] = schema if needed else _with_default(schema, default, scope), needed
        elif not listed:
            found[name] = _with_default({}, default, scope), not default
            if not _is_typed(found[name][0]):
                _untyped(name, entry, scope, types)
    return found


def _with_default(schema: Json, default: Node | None, scope: Scope) -> Json:
    """A default in the code overrules one in a comment."""
    if not default:
        return schema
    schema = shapes.without(schema, "default")
    try:
        value = constant(Binding(scope.module, default))
    except ValueError:
        return schema
    if value is None or not shapes.admits(schema, value):
        return schema
    return (schema if _is_typed(schema) else shapes.type_of(value) | schema) | {"default": value}


def _untyped(name: str, node: Node, scope: Scope, types: Types) -> None:
    fix = "Give it a type, as in: @param {string} args.city - The city"
    types.warn(f"{name} has no type, so any value is let in", scope, syntax.line(node), fix)


def _root(found: _Fields, others: Json | None) -> Json:
    """At the top, absence says all that null would."""
    root = shapes.record(found, others)
    required = set(root["required"])
    root["properties"] = {
        name: part if name in required else shapes.not_null(part) for name, (part, _) in found.items()
    }
    return root
